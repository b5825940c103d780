import { cpSync, existsSync, readdirSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { afterAll, expect, it } from "vitest";
import manifest from "../package.json" with { type: "json" };
import { builtApp } from "./support/built-app.ts";

const app = builtApp();
afterAll(app.remove);
cpSync(new URL("package", import.meta.url), app.folder, { recursive: true });
const dist = join(app.installed, "dist");
const installedBeside = [...Object.keys(manifest.dependencies), ...Object.keys(manifest.peerDependencies)];

it.each(["app.mjs", "app.cjs", "entry-points.cjs", "mastra.cjs"])("runs %s", (program) => {
  expect(app.node(program)).toMatchObject({ status: 0, stdout: expect.stringMatching(/works|loads/) });
});

it("has one copy of each error class, across entry points and module systems", () => {
  app.write(
    "classes.cjs",
    `const { InputError, ToolrailError } = require("toolrail");
    const thrown = (work) => { try { work(); } catch (error) { return error; } };
    import("toolrail/node").then(({ loadPolicy }) => console.log(
      thrown(() => loadPolicy("absent.yaml")) instanceof InputError,
      thrown(() => require("toolrail/check").check({}, { tools: [] })) instanceof ToolrailError,
      thrown(() => require("toolrail/langchain").toolrailMiddleware({})) instanceof ToolrailError,
    ));`,
  );
  expect(app.node("classes.cjs").stdout).toBe("true true true\n");
});

/** The packages that these files import, directly or through each other. */
function packagesImported(files: string[], follow: (path: string) => string) {
  const [reached, packages] = [new Set(files), new Set<string>()];
  for (const file of reached) {
    const imports = /(?:\bfrom|\bimport|\brequire)\s*\(?"((?:\.|@[\w-]+\/)?[\w./:-]+)"/g;
    for (const [, specifier] of readFileSync(file, "utf8").matchAll(imports)) {
      const path = follow(join(dirname(file), specifier));
      if (!specifier.startsWith(".")) packages.add(/^(@[^/]+\/)?[^/]+/.exec(specifier)[0]);
      else if (existsSync(path)) reached.add(path);
    }
  }
  return [...packages].filter((name) => !name.startsWith("node:"));
}

it("imports only what is installed with it, in its code and in its types", () => {
  const inPackage = (path) => join(app.installed, path);
  const code = readdirSync(dist, { recursive: true }).filter((name) => /\.c?js$/.test(name));
  const types = JSON.stringify(manifest.exports).match(/dist[^"]+\.d\.ts/g);
  const imported = [
    ...packagesImported(
      code.map((name) => join(dist, name)),
      (path) => path,
    ),
    ...packagesImported(types.map(inPackage), (path) => path.replace(/\.[jt]s$/, ".d.ts")),
  ];
  expect(imported).toEqual(expect.arrayContaining(["commander", "zod"]));
  expect(imported.filter((name) => !installedBeside.includes(name) && name !== "toolrail")).toEqual([]);
});

it("passes on the licence of each library in its chunks", () => {
  const notices = readFileSync(join(dist, "THIRD-PARTY-NOTICES.txt"), "utf8");
  for (const name of ["yaml", "zod", "@marcbachmann/cel-js"]) expect(notices).toContain(`== ${name} `);
  expect(notices).toContain(readFileSync(new URL("../node_modules/yaml/LICENSE", import.meta.url), "utf8").trim());
});

/** The text of each file that Node loads at once for this one. */
function loadedWith(entry: string) {
  const texts = new Map([[join(dist, entry), ""]]);
  for (const file of texts.keys()) {
    texts.set(file, readFileSync(file, "utf8"));
    for (const [, path] of texts.get(file).matchAll(/(?:from|import)\s*"(\.[^"]+)"/g)) {
      if (!texts.has(join(dirname(file), path))) texts.set(join(dirname(file), path), "");
    }
  }
  return [...texts.values()];
}

it("loads the root entry point from a few files, without the parsers that few policies need", () => {
  expect(loadedWith("index.js").length).toBeLessThan(10);
  expect(loadedWith("index.js").join("")).not.toMatch(/RE2JSSyntaxException/);
});

it("loads neither the engine nor its libraries to start the command", () => {
  expect(loadedWith("cli/main.js").join("").length).toBeLessThan(60_000);
  expect(app.node(join(dist, "cli/main.js"), "--version").stdout).toBe(`${manifest.version}\n`);
});
