// LangChain and OpenAI Agents each ship one build for `import` and another for `require`, whose classes and types don't
// mix. So a CommonJS app gets hosts that `require` its framework, on the one ESM core.
import { cpSync, mkdirSync, readFileSync, statSync, writeFileSync } from "node:fs";
import { basename, dirname, join, resolve } from "node:path";
import { transformSync } from "esbuild";
import { manifest, ROOT } from "./package.mjs";

export function writeCommonJsHosts(dist, { outputs }) {
  const importsOf = new Map(Object.entries(outputs).map(([path, { imports }]) => [resolve(ROOT, path), imports]));
  const chunksOf = (file) => importsOf.get(file).flatMap(({ path, external }) => (external ? [] : resolve(ROOT, path)));
  const reachedFrom = (files) => {
    const reached = new Set(files);
    for (const file of reached) for (const chunk of chunksOf(file)) reached.add(chunk);
    return [...reached];
  };
  const importsPeer = (file) => importsOf.get(file).some(({ path, external }) => external && !path.startsWith("node:"));

  const inDist = (path) => join(dist, path.replace("./dist/", ""));
  const hosts = Object.values(manifest.exports).filter((target) => target.require);
  const entries = new Map(hosts.map((host) => [inDist(host.default.default), inDist(host.require.default)]));
  const chunks = reachedFrom(entries.keys()).filter(
    (file) => !entries.has(file) && reachedFrom([file]).some(importsPeer),
  );
  const twin = (name) => name.replace(/\.js$/, ".cjs");
  for (const [from, to] of [...entries, ...chunks.map((chunk) => [chunk, twin(chunk)])]) {
    let code = readFileSync(from, "utf8");
    for (const name of chunks.map((chunk) => basename(chunk))) code = code.replaceAll(name, twin(name));
    mkdirSync(dirname(to), { recursive: true });
    writeFileSync(to, transformSync(code, { format: "cjs" }).code);
  }

  const isTypes = (path) => path.endsWith(".d.ts") || statSync(path).isDirectory();
  cpSync(join(dist, "hosts"), join(dist, "hosts-cjs"), { recursive: true, filter: isTypes });
  writeFileSync(join(dist, "hosts-cjs/package.json"), '{ "type": "commonjs" }\n');
}
