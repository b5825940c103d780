import { readFileSync } from "node:fs";
import { runInNewContext } from "node:vm";
import { Environment } from "@marcbachmann/cel-js";
import { marked } from "marked";
import { afterEach, describe, expect, it, vi } from "vitest";
import { Expression, Fault } from "./expression.ts";
import { addFunctions, OWN } from "./functions.ts";

const page = marked.lexer(readFileSync(new URL("../../docs/expressions.md", import.meta.url), "utf8"));
const examples = page
  .filter(({ type }) => type === "table")
  .flatMap(({ rows }) => rows.flatMap(([, cell]) => cell.tokens.filter(({ type }) => type === "codespan")))
  .map(({ text }) => text);
const given = JSON.parse(page.find(({ lang }) => lang === "json").text);
const condition = (source) => new Expression(source, ["args", "context", "now"], "boolean");
const test = (source, args = given.args) => condition(source).test({ args, now: new Date(given.now) });

afterEach(() => vi.unstubAllEnvs());

describe("the expressions page", () => {
  it.each(examples)("%s", (source) => {
    expect(test(source)).toBe(true);
  });

  it("shows every function", () => {
    const environment = new Environment({ enableOptionalTypes: true });
    addFunctions(environment);
    const names = environment.getDefinitions().functions.map(({ name }) => name.replace(OWN, ""));
    expect(names.length).toBeGreaterThan(50);
    expect(names.filter((name) => !new RegExp(`\\b${name}\\(`).test(examples.join(" ")))).toEqual([]);
  });

  it.each(["Pacific/Auckland", "America/Los_Angeles"])("holds on a machine in %s", (zone) => {
    vi.stubEnv("TZ", zone);
    expect(new Date(0).getTimezoneOffset()).not.toBe(0);
    expect(examples.filter((source) => test(source) !== true)).toEqual([]);
    // That hour does not exist in Los Angeles.
    expect(test("timestamp('2026-03-08T02:30:00').getHours('UTC') == 2")).toBe(true);
  });

  it("holds for values from another realm", () => {
    const foreign = runInNewContext(`({ args: ${JSON.stringify(given.args)}, now: new Date("${given.now}") })`);
    const sources = [...examples, "args.amount == 5 || args.absent"];
    expect(sources.filter((source) => condition(source).test(foreign) !== true)).toEqual([]);
  });
});

it.each([
  "!has(args.user.name.first)",
  "!has(args.ids.x)",
  "!has(args.amount.x)",
  "!has(args.note.x)",
  "!args.user.name.?first.hasValue()",
  "sum(args.ids) > 0",
  "max(args.ids) > 0",
  "min([]) > 0",
  "[].last() > 0",
  "size(range(10001)) > 0",
  "size(range(1.5)) > 0",
  "now + duration('99999999999999h') < now",
  "inside('~/.ssh/key', '/app')",
  "inside('file:///etc/passwd', '/app')",
  "inside('a\\\\..\\\\..\\\\etc', '/app')",
  "inside('a', '')",
])("%s is a fault", (source) => {
  expect(test(source)).toBeInstanceOf(Fault);
});

it.each([
  ["2026-05-15t15:00:00z", "2026-05-15T15:00:00Z"],
  ["2026-05-15T15:00:00.123456789012+05:30", "2026-05-15T09:30:00.123Z"],
  ["2026-05-15T15:00:00-00:00", "2026-05-15T15:00:00Z"],
  ["2026-05-15T15:00:00.500000", "2026-05-15T15:00:00.5Z"],
  ["2016-12-31T23:59:60Z", "2016-12-31T23:59:59.999Z"],
  ["0001-01-01", "0001-01-01T00:00:00Z"],
])("reads the timestamp %s", (at, utc) => {
  expect(test("string(timestamp(args.at)) == args.utc", { at, utc })).toBe(true);
});

it.each(["May 15, 2026 15:00:00", "2026-02-30", "2026-05-15T24:00:00Z", "2026-05-15T15:00Z", "05/06/2026", ""])(
  "takes %j for no timestamp",
  (at) => {
    expect(test("timestamp(args.at) < now", { at })).toBeInstanceOf(Fault);
  },
);

it.each([
  ["timestamp('tomorrow') < now", /RFC 3339/],
  ["now.getHours('Mars/Olympus') > 1", /time zone/],
  ["args.a.matches('(')", /missing closing/],
])("finds the mistake in %s when it loads", (source, message) => {
  expect(() => condition(source)).toThrow(message);
});

it.each([
  ["/app", "/app/", true],
  ["/app/a/../../app/b", "/app", true],
  ["/App/a", "/app", false],
  ["/etc", "/", true],
  ["a/../b", ".", true],
  ["a/../..", ".", false],
  ["/etc", ".", false],
  ["..data/a", "/app", true],
  ["D:\\app\\a", "C:\\app", false],
  ["..\\b", "C:\\app", false],
])("inside(%s, %s)", (path, root, expected) => {
  expect(test("inside(args.path, args.root)", { path, root })).toBe(expected);
});
