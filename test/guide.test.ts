import { spawnSync } from "node:child_process";
import { cpSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { marked } from "marked";
import { afterAll, expect, it } from "vitest";
import manifest from "../package.json" with { type: "json" };
import { builtApp } from "./support/built-app.ts";

const app = builtApp();
afterAll(app.remove);
const guide = readFileSync(new URL("../docs/guide.md", import.meta.url), "utf8");
const [install, ...blocks] = marked.lexer(guide).filter(({ type }) => type === "code");

function run(script: string): string {
  const npx = `npx() { node node_modules/toolrail/${manifest.bin.toolrail} "\${@:2}"; }`;
  const { status, stdout } = spawnSync("bash", ["-c", `set -e; exec 2>&1; ${npx}\n${script}`], {
    cwd: app.folder,
    encoding: "utf8",
  });
  // An audit exits 1 when it finds something.
  expect(status, stdout).toBe(script.includes("toolrail audit") ? 1 : 0);
  return stdout;
}

/** Whole lines that follow each other. `...` stands for anything. */
function asPattern(shown: string): RegExp {
  const literal = (text) => text.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&");
  return new RegExp(
    `^${shown
      .split(/\n\.\.\.\n|\.\.\./)
      .map(literal)
      .join("[^]*?")}$`,
    "m",
  );
}

function applyDiff(diff: string): void {
  const file = diff.match(/^--- (.*)/)[1];
  let text = readFileSync(join(app.folder, file), "utf8");
  for (const [, old, added] of diff.matchAll(/^-(?!--)(.*)\n((?:\+.*\n?)+)/gm)) {
    expect(text).toContain(old);
    text = text.replace(old, added.trimEnd().replace(/^\+/gm, ""));
  }
  app.write(file, text);
}

it("gives what the guide shows, when its files are saved and its commands run in order", () => {
  expect(install.text).toContain(`toolrail-${manifest.version}.tgz`);
  expect(manifest.files).toContain("examples/guide");
  cpSync(new URL("../examples/guide", import.meta.url), app.folder, { recursive: true });
  let printed = "";
  for (const { lang, text } of blocks) {
    if (lang === "sh") printed = run(text);
    else if (lang === "text") expect(printed).toMatch(asPattern(text));
    else if (lang === "diff") applyDiff(text);
    else app.write(text.match(/^(?:#|\/\/) (\S+)/)[1], `${text}\n`);
  }
  expect(printed).toContain("[shop]");
});
