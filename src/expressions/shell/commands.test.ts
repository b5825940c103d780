import { createRequire } from "node:module";
import { expect, it, vi } from "vitest";
import { Expression } from "../expression.ts";
import { commands } from "./commands.ts";

const loads = vi.hoisted(() => ({ count: 0 }));
vi.mock("./require-parser.cjs", () => ({
  default: () => {
    loads.count++;
    return createRequire(import.meta.url)("unbash");
  },
}));

it("loads the parser when an expression that needs it is compiled, and not before", () => {
  new Expression("args.commands == 1", ["args"], "boolean");
  expect(loads.count).toBe(0);
  new Expression("commands(args.line) == []", ["args"], "boolean");
  expect(loads.count).toBe(1);
});

it.each([
  "ls; git push",
  "ls\ngit \\\n  push",
  "ls | (cd a || { git push; })",
  "g'i't p\\ush",
  "$'git' push",
  'echo "`git push`"',
  "A=$(git push) ls",
  "ls > $(git push)",
  "diff <(git push) a",
  // biome-ignore lint/suspicious/noTemplateCurlyInString: it is shell
  "echo ${a:-$(git push)} $((1 + 2))",
  "cat <<END\n$(git push)\nEND",
  "if [[ -f a ]]; then git push; fi",
  "for a in 1 2; do git push; done",
  "f() { git push; }; f",
  "time git push",
  "sh -c \"bash -ec 'git push'\"",
  "bash -o pipefail -c 'git push'",
  "bash <<'END'\ngit push\nEND",
  "sh <<< 'git push'",
  "eval git push",
  "trap 'git push' EXIT",
  "env -i A=1 nice -n 5 timeout -k 1 5 git push",
  "command git push",
  "echo a | xargs -n1 git push",
  "find . -exec git push \\;",
  "/usr/bin/env git push",
])("finds the push in %j", (line) => {
  expect(commands(line)).toContainEqual(["git", "push"]);
});

it.each([
  "",
  "# git push",
  "echo git push",
  "command -v git push",
  "cat <<'END'\n$(git push)\nEND",
  "git commit -m \"$(cat <<'END'\nDon't git push (yet)\nEND\n)\"",
  "[ -f a ] && ls *.ts ~/a {b,c}",
])("finds none in %j", (line) => {
  expect(commands(line)).not.toContainEqual(["git", "push"]);
});

it.each([
  "$TOOL push",
  "$(which git) push",
  "gi? push",
  "{git,push}",
  "echo 'open",
  "if true; then",
  "echo $(ls",
  'sh -c "$line"',
  "echo git push | sh",
  "source <(echo git push)",
  "echo git push | xargs env",
  "sudo --new-option a git push",
  "alias p='git push'",
  `${"$(".repeat(5000)}a${")".repeat(5000)}`,
  `${"eval ".repeat(20)}ls`,
  `echo ${"a".repeat(100_000)}`,
])("can't tell what line %# runs", (line) => {
  expect(() => commands(line)).toThrow(/can't tell what this line runs/);
});

it.each([
  "npm test &",
  "! npm test",
  "npm test || A=1",
  "npm test; [[ 1 ]]",
  "npm test; ((1))",
  "f() { npm test; }",
  "case a in b) npm test;; esac",
])("does not take %j for a plain run of the tests", (line) => {
  expect(commands("CI=1 npm test 2>&1")).toEqual([["npm", "test"]]);
  expect(commands(line)).not.toEqual([["npm", "test"]]);
});
