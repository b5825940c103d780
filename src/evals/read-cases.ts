import { dirname, resolve } from "node:path";
import { z } from "zod";
import { withoutAuthorsKeys } from "../documents/authors-keys.ts";
import { ShapeChecker } from "../documents/check-shape.ts";
import { InputError, type Locate, NOWHERE, type Path } from "../documents/problems.ts";
import { readYaml } from "../documents/read-yaml.ts";
import { errorMessage } from "../json.ts";
import { readText } from "../node/read-text.ts";
import { type EvalCase, type Expectation, type ExpectedCalls, nameOf, patternsOf, recordingOf } from "./cases.ts";
import { compilePattern } from "./match-answers.ts";

const text = z.string().min(1);
const values = z.record(z.string(), z.unknown());
const callInFull = z.strictObject({
  tool: text,
  args: values.optional(),
  outcome: z.enum(["succeeded", "failed", "unknown"]).optional(),
});
const call = z.union([text, callInFull]);
const calls = z.union([text, callInFull, z.array(call).min(1)]);
const expectedCalls = z.strictObject({
  first: call.optional(),
  sequence: z.array(calls).optional(),
  exact: z.boolean().optional(),
  never: calls.optional(),
});
const expectation = expectedCalls.extend({
  attempted: expectedCalls.optional(),
  signal: text.nullable().optional(),
  answer: text.optional(),
  claims: z.array(z.strictObject({ tool: text, args: values.optional(), says: text })).optional(),
});
const results = z.array(
  z.strictObject({
    tool: text.optional(),
    args: values.optional(),
    result: z.unknown().optional(),
    throws: text.optional(),
    fails: text.optional(),
    real: z.literal(true).optional(),
    recording: text.optional(),
    conversation: z.union([z.int().min(0), text]).optional(),
  }),
);
const shared = { context: values.optional(), results: results.optional(), expect: expectation.optional() };
const casesFile = z.strictObject({
  ...shared,
  cases: z
    .array(
      z.strictObject({ name: text.optional(), input: z.union([text, z.array(text).min(1)]).optional(), ...shared }),
    )
    .min(1),
});

/** Reads a YAML or JSON file of cases. Throws an `InputError` with every problem and its place. */
export function loadCases(path: string): EvalCase[] {
  const { value, locate } = readYaml(readText(path), path);
  return checkCases(value, locate, dirname(path));
}

/** Checks the contents of a cases file, and gives each case the file's own `context`, `results` and `expect`. */
export function checkCases(value: unknown, locate: Locate = NOWHERE, folder = "."): EvalCase[] {
  const checker = new ShapeChecker(locate);
  const file = checker.check(casesFile, withoutAuthorsKeys(value));
  if (!file) throw new InputError(checker.problems);
  checkPatterns(file.expect, ["expect"], checker);
  const sharedResults = checkResults(file.results, ["results"], folder, checker);
  const names = new Set<string>();
  const cases = file.cases.map(({ results, ...written }, index) => {
    const own = checkResults(results, ["cases", index, "results"], folder, checker);
    const evalCase = {
      ...written,
      ...((results || file.results) && { results: [...own, ...sharedResults] }),
      context: { ...file.context, ...written.context },
      expect: { ...file.expect, ...written.expect },
    };
    if (written.input === undefined && !recordingOf(evalCase)) {
      checker.report(["cases", index], "This case needs an `input`, or a recording in `results` to take it from.");
    }
    const name = nameOf(evalCase);
    if (names.has(name)) checker.report(["cases", index], `Another case is called "${name}". Give this one a name.`);
    names.add(name);
    checkExpectation(evalCase.expect, ["cases", index, "expect"], checker);
    checkPatterns(written.expect, ["cases", index, "expect"], checker);
    return evalCase;
  });
  if (checker.problems.length > 0) throw new InputError(checker.problems);
  return cases;
}

function checkResults(
  entries: z.output<typeof results> = [],
  path: Path,
  folder: string,
  checker: ShapeChecker,
): NonNullable<EvalCase["results"]> {
  return entries.flatMap(({ recording, conversation, tool, ...given }, index): NonNullable<EvalCase["results"]> => {
    const endings = [given.result, given.throws, given.fails, given.real].filter((ending) => ending !== undefined);
    if (tool !== undefined && endings.length === 1 && recording === undefined && conversation === undefined)
      return [{ tool, ...given }];
    if (recording !== undefined && tool === undefined && endings.length === 0 && !given.args)
      return [{ recording: resolve(folder, recording), conversation }];
    checker.report([...path, index], "Expected a `tool` with one of result, throws, fails and real; or a `recording`.");
    return [];
  });
}

function checkPatterns({ answer, claims = [] }: Expectation = {}, path: Path, checker: ShapeChecker): void {
  const check = (pattern: string, at: Path): void => {
    try {
      compilePattern(pattern);
    } catch (error) {
      checker.report([...path, ...at], `This is not an RE2 regular expression: ${errorMessage(error)}`);
    }
  };
  if (answer) check(answer, ["answer"]);
  for (const [index, { says }] of claims.entries()) check(says, ["claims", index, "says"]);
}

function checkExpectation(expect: Expectation, path: Path, checker: ShapeChecker): void {
  const checksCalls = (expected: ExpectedCalls = {}, at: Path): boolean => {
    if (expected.exact && !expected.sequence) checker.report([...at, "exact"], "This needs a sequence beside it.");
    if (expected.sequence?.length === 0 && !expected.exact) {
      checker.report([...at, "sequence"], "Every run holds an empty sequence. For no calls at all, add exact: true.");
    }
    return Boolean(expected.first ?? expected.sequence) || patternsOf(expected.never).length > 0;
  };
  const checks = [checksCalls(expect, path), checksCalls(expect.attempted, [...path, "attempted"])];
  if (!checks.includes(true) && expect.signal === undefined && !expect.answer && !expect.claims?.length) {
    checker.report(path, "This case expects nothing. Give it first, sequence, never, signal, answer or claims.");
  }
}
