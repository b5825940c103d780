import { readdirSync, readFileSync } from "node:fs";
import { posix } from "node:path";
import { expect, it } from "vitest";
import { KINDS } from "../src/rules/kinds.ts";

const root = new URL("../src/", import.meta.url);
const sources = new Map(
  readdirSync(root, { recursive: true })
    .map((file) => file.replaceAll("\\", "/"))
    .filter((file) => file.endsWith(".ts") && !/\.test(-d)?\.ts$/.test(file))
    .map((file) => [file, readFileSync(new URL(file, root), "utf8")]),
);

/** Type imports and re-exports count. A dynamic import is loaded late, but is a dependency all the same. */
const importsOf = (file, text) =>
  [...text.matchAll(/(?:from |import ?\(?)"(\.[^"]+)"/g)].map(([, path]) => posix.join(posix.dirname(file), path));

function findCycles(files) {
  const [cycles, done] = [[], new Set()];
  const visit = (file, path) => {
    if (path.includes(file)) cycles.push([...path.slice(path.indexOf(file)), file].join(" > "));
    if (path.includes(file) || done.has(file)) return;
    for (const next of new Set(importsOf(file, files.get(file) ?? ""))) visit(next, [...path, file]);
    done.add(file);
  };
  for (const file of files.keys()) visit(file, []);
  return cycles;
}

const KIND = `"(?:${Object.keys(KINDS).join("|")})"`;
const BRANCHES_ON_KIND = new RegExp(
  [
    `\\bkind [!=]== ${KIND}`,
    `${KIND} [!=]== [\\w.?]*\\bkind\\b`,
    `${KIND}.*\\b(?:includes|has)\\([\\w.?]*\\bkind\\)`,
    "(?:switch \\(|includes\\(|has\\(|\\[)rule\\??\\.kind\\b",
    `\\b(?:${Object.values(KINDS)
      .map(({ name }) => name)
      .join("|")})\\b`,
  ].join("|"),
);

it("has no import cycle", () => {
  const cycle = { "a/one.ts": 'import type { B } from "../two.ts";', "two.ts": 'export * from "./a/one.ts";' };
  expect(findCycles(new Map(Object.entries(cycle)))).toEqual(["a/one.ts > two.ts > a/one.ts"]);
  expect(findCycles(sources)).toEqual([]);
});

it("branches on a rule's kind only in src/rules", () => {
  for (const line of ['rule.kind !== "limit"', "switch (rule.kind) {", "rule instanceof AfterRule"])
    expect(line).toMatch(BRANCHES_ON_KIND);
  const found = [...sources]
    .filter(([file]) => !file.startsWith("rules/"))
    .flatMap(([file, text]) => text.split("\n").map((line) => `${file}: ${line.trim()}`))
    .filter((line) => BRANCHES_ON_KIND.test(line));
  expect(found).toEqual([]);
});
