// Compiles src/ into dist/, and writes the JSON Schema and the CommonJS hosts beside it.
import { execFileSync } from "node:child_process";
import { chmodSync, cpSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { transformSync } from "esbuild";

const inRoot = (path) => fileURLToPath(new URL(`../${path}`, import.meta.url));

rmSync(inRoot("dist"), { recursive: true, force: true });
execFileSync(process.execPath, [inRoot("node_modules/typescript/bin/tsc"), "-p", inRoot("tsconfig.build.json")], {
  stdio: "inherit",
});
chmodSync(inRoot("dist/cli/main.js"), 0o755);
const { policyJsonSchema } = await import("../dist/policy/schema.js");
writeFileSync(inRoot("dist/policy.schema.json"), `${JSON.stringify(policyJsonSchema(), null, 2)}\n`);

// LangChain and OpenAI Agents each ship one build for `import` and another for `require`, whose classes and types don't
// mix. So a CommonJS app gets hosts that `require` its framework. At this depth they still share the one ESM core.
const commonJs = inRoot("dist/hosts-cjs");
const esmOnly = ["ai-sdk", "mcp"].map((host) => inRoot(`dist/hosts/${host}`));
cpSync(inRoot("dist/hosts"), commonJs, { recursive: true, filter: (path) => !esmOnly.includes(path) });
for (const name of readdirSync(commonJs, { recursive: true }).filter((name) => name.endsWith(".js"))) {
  const file = join(commonJs, name);
  writeFileSync(file, transformSync(readFileSync(file), { format: "cjs" }).code);
}
writeFileSync(join(commonJs, "package.json"), '{ "type": "commonjs" }\n');
