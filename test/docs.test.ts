import { spawnSync } from "node:child_process";
import { existsSync, mkdirSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { fileURLToPath } from "node:url";
import { marked } from "marked";
import { describe, expect, it } from "vitest";
import { parsePolicy } from "../src/index.ts";
import { runScenarios } from "../src/scenarios/index.ts";

const ROOT = fileURLToPath(new URL("..", import.meta.url));
// Inside the project, so that the blocks find its dependencies.
const SCRATCH = join(ROOT, ".cache", `docs-${process.pid}`);
const pages = [
  "README.md",
  ...readdirSync(join(ROOT, "docs"))
    .filter((name) => name.endsWith(".md"))
    .map((name) => `docs/${name}`),
];

function tokensOf(page: string, ...types: string[]) {
  const found = [];
  marked.walkTokens(marked.lexer(readFileSync(join(ROOT, page), "utf8")), (token) => {
    if (types.includes(token.type)) found.push(token);
  });
  return found;
}

const blocks = pages.flatMap((page) =>
  tokensOf(page, "code").map(({ lang, text }, index) => ({
    name: `${page.replace("/", "-")}-${index + 1}`,
    lang,
    text,
  })),
);
const yamlWith = (key: string) =>
  blocks.filter(({ lang, text }) => lang === "yaml" && new RegExp(`^${key}:`, "m").test(text));

async function inScratch(files: Record<string, string>, work: () => unknown) {
  mkdirSync(SCRATCH, { recursive: true });
  for (const [name, text] of Object.entries(files)) writeFileSync(join(SCRATCH, name), text);
  try {
    return await work();
  } finally {
    rmSync(SCRATCH, { recursive: true });
  }
}

/** The README's line for each host, with the user's own values left open. */
const hostLines = tokensOf("README.md", "table")
  .flatMap(({ rows }) => rows)
  .flatMap((cells) => {
    const [from, line] = cells.slice(1).map(({ tokens }) => tokens.find(({ type }) => type === "codespan")?.text);
    if (!from || !line) return [];
    const text = `import { ${/(\w+)\(policy/.exec(line)[1]} } from "${from}";
      declare const policy: import("toolrail").Policy;
      export declare const createAgent: typeof import("langchain").createAgent;
      export declare const model: any, tools: any, prompt: string, stopWhen: any;
      export declare const agent: any, input: string, calls: any, execute: any;
      ${line};`;
    return { name: `README-${from.replace("/", "-")}`, lang: "ts", text };
  });

it("type-checks every TypeScript block", async () => {
  expect(hostLines.length).toBeGreaterThan(5);
  const modules = [...blocks, ...hostLines]
    .filter(({ lang }) => lang === "ts")
    .map(({ name, text }) => [`${name}.mts`, `${text}\nexport {};\n`]);
  expect(modules.length).toBeGreaterThan(10);
  const config = JSON.stringify({ extends: "../../tsconfig.json", include: ["*.mts"], exclude: [] });
  await inScratch({ ...Object.fromEntries(modules), "tsconfig.json": config }, () => {
    const { stdout, status } = spawnSync(
      process.execPath,
      [join(ROOT, "node_modules/typescript/bin/tsc"), "-p", SCRATCH],
      { encoding: "utf8" },
    );
    expect([stdout, status]).toEqual(["", 0]);
  });
});

it.each(yamlWith("version"))("loads the policy in $name", ({ name, text }) => {
  expect(() => parsePolicy(text, { file: name })).not.toThrow();
});

const isFragment = ({ name, lang, text }) =>
  name.startsWith("docs-policy") && lang === "yaml" && !/^(version|scenarios):/m.test(text);

it.each(blocks.filter(isFragment))("loads the part of a policy in $name", ({ name, text }) => {
  expect(() => parsePolicy(`version: 1\n${text}`, { file: name })).not.toThrow();
});

// guide.test.ts runs the guide's, beside their policy.
it.each(yamlWith("scenarios").filter(({ name }) => !name.startsWith("docs-guide")))(
  "passes the scenarios in $name",
  async ({ text }) => {
    await inScratch({ "scenarios.yaml": text }, async () => {
      expect((await runScenarios(join(SCRATCH, "scenarios.yaml"))).filter(({ failure }) => failure)).toEqual([]);
    });
  },
);

describe.each(pages)("%s", (page) => {
  it("links only to files and headings that exist", () => {
    const anchorsOf = (file: string) =>
      tokensOf(file, "heading").map(({ text }) =>
        text
          .toLowerCase()
          .replace(/[^\w\- ]/g, "")
          .replaceAll(" ", "-"),
      );
    const broken = tokensOf(page, "link", "image").filter(({ href }) => {
      if (/^[a-z]+:/.test(href)) return false;
      const [path, anchor] = href.split("#");
      const file = path ? join(dirname(page), path) : page;
      return !existsSync(join(ROOT, file)) || (anchor !== undefined && !anchorsOf(file).includes(anchor));
    });
    expect(broken.map(({ href }) => href)).toEqual([]);
  });
});

it("lists every page in the README", () => {
  const linked = tokensOf("README.md", "link").map(({ href }) => href.split("#")[0]);
  expect(pages.slice(1).filter((page) => !linked.includes(page))).toEqual([]);
});
