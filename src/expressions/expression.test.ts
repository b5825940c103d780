import { describe, expect, it } from "vitest";
import { Expression, Fault, NEEDS_ARGS } from "./expression.ts";
import { normalizePath } from "./normalize-path.ts";
import { matchesGlob } from "./tool-set.ts";

const condition = (written) => new Expression(written, ["tool", "args", "context", "now"], "boolean");
const variables = {
  tool: "pay",
  args: { n: 5, half: 0.5, ids: [1, 2], text: "abc" },
  context: { ok: true },
  now: new Date("2026-01-02"),
};

describe("CEL", () => {
  it.each([
    "args.n == 5 && 5 == args.n && args.n != 6",
    "args.n + 1 == 6 && 1 + args.n == 6 && args.n - 1 == 4 && 2 * args.half == 1",
    "args.n / 2 == 2.5 && args.n % 2 == 1",
    "args.n > 4 && 4 < args.n && args.n in [4, 5] && 2 in args.ids",
    "size(args.ids) + args.n == 7",
    "args.text.matches('^a.c$') && args.ids.all(id, !args.text.matches('z'))",
    "now > timestamp('2026-01-01T00:00:00Z')",
    "!has(args.absent)",
  ])("%s", (source) => {
    expect(condition(source).test(variables)).toBe(true);
  });

  it.each(["args.absent > 1", "args.text > 1", "args.n", "args.n / 0 > 1", "args.toString == 1"])(
    "%s is a fault",
    (source) => {
      expect(condition(source).test(variables)).toBeInstanceOf(Fault);
    },
  );

  it("matches without backtracking", () => {
    expect(
      condition("args.text.matches('^(a+)+$')").test({ ...variables, args: { text: `${"a".repeat(5000)}!` } }),
    ).toBe(false);
  });
});

it("tells what needs arguments, in CEL and in functions", () => {
  expect(condition("context.ok || args.n > 1").testWithoutArgs(variables)).toBe(NEEDS_ARGS);
  expect(condition(({ args }) => args.n > 1).testWithoutArgs(variables)).toBe(NEEDS_ARGS);
  expect(condition(({ context }) => !context.ok).testWithoutArgs(variables)).toBe(false);
});

it("takes nothing but true from a function", () => {
  for (const value of [1, "true", undefined, Promise.resolve(true)])
    expect(condition(() => value).test(variables)).toBeInstanceOf(Fault);
});

it.each([
  ["./src/lib/../A.ts", "src/A.ts"],
  ["src\\\\a.ts", "src/a.ts"],
  ["/../etc//x/", "/etc/x"],
  ["a/../../b", "../b"],
  ["a/..", "."],
])("normalizePath(%s)", (path, expected) => {
  expect(normalizePath(path)).toBe(expected);
});

it.each([
  ["modify_*", "modify_", true],
  ["*_order", "cancel_order_items", false],
  ["a*b*c", "a.b.b.c", true],
  ["ab*ba", "aba", false],
  ["a.*", "ab", false],
])("the glob %s on %s", (glob, name, expected) => {
  expect(matchesGlob(glob, name)).toBe(expected);
});
