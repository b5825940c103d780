import type { z } from "zod";
import { isRecord } from "../json.ts";
import { suggest } from "./nearest.ts";
import type { Locate, Path, Problem } from "./problems.ts";

type Issue = z.core.$ZodIssue;

const TYPE_WORDS: Record<string, string> = {
  string: "text",
  number: "a number",
  int: "a whole number",
  boolean: "true or false",
  array: "a list",
  object: "a map",
  record: "a map",
};

/** Checks values against zod schemas, and gathers what is wrong in plain words, each with its place. */
export class ShapeChecker {
  readonly problems: Problem[] = [];
  private readonly locate: Locate;

  constructor(locate: Locate) {
    this.locate = locate;
  }

  report(path: Path, message: string, atKey = false): undefined {
    this.problems.push({ ...this.locate(path, atKey), path, message });
  }

  check<Schema extends z.ZodType>(schema: Schema, value: unknown, path: Path = []): z.output<Schema> | undefined {
    const parsed = schema.safeParse(value, { error: describe, reportInput: true });
    if (parsed.success) return parsed.data;
    for (const issue of parsed.error.issues) this.add(issue, path);
    return undefined;
  }

  checkKeys(value: Record<string, unknown>, known: readonly string[], path: Path): void {
    for (const key of Object.keys(value)) {
      if (!known.includes(key)) this.report([...path, key], `Unknown key. ${suggest(key, known)}`, true);
    }
  }

  private add(issue: Issue, base: Path): void {
    const path = [...base, ...(issue.path as Path)];
    if (issue.code === "unrecognized_keys") {
      const known = issue.message.split(",");
      for (const key of issue.keys) this.report([...path, key], `Unknown key. ${suggest(key, known)}`, true);
      return;
    }
    // Of a union's spellings, the one whose type fits is the one that was meant.
    const meant = issue.code === "invalid_union" ? issue.errors.find((branch) => !isWrongType(branch)) : undefined;
    if (meant) for (const inner of meant) this.add(inner, path);
    else this.report(path, issue.message);
  }
}

function isWrongType(issues: readonly Issue[]): boolean {
  return issues.some(
    (issue) =>
      issue.path.length === 0 &&
      (issue.code === "invalid_type" ||
        issue.code === "invalid_value" ||
        (issue.code === "invalid_union" && issue.errors.every(isWrongType))),
  );
}

function describe(issue: z.core.$ZodRawIssue): string | undefined {
  if (issue.code === "unrecognized_keys") return Object.keys((issue.inst as z.ZodObject).shape).join();
  if (issue.input === undefined) return "This key is required.";
  switch (issue.code) {
    case "invalid_type":
    case "invalid_union":
      return `Expected ${[...new Set(expectations(issue as Issue))].join(", or ")}; found ${kindOf(issue.input)}.`;
    case "invalid_value":
      return typeof issue.input === "string" && issue.values.length > 1
        ? `"${issue.input}" is not valid here. ${suggest(issue.input, issue.values.map(String))}`
        : `Expected ${issue.values.join(" or ")}; found ${kindOf(issue.input)}.`;
    case "too_small":
      if (issue.origin === "array" || issue.origin === "string") return "This must not be empty.";
      return `This must be ${issue.inclusive ? "at least" : "more than"} ${issue.minimum}.`;
    default:
      return undefined;
  }
}

function expectations(issue: Issue): string[] {
  if (issue.code === "invalid_type") return [TYPE_WORDS[issue.expected] ?? `a ${issue.expected}`];
  if (issue.code === "invalid_value") return issue.values.map(String);
  return issue.code === "invalid_union" ? issue.errors.flat().flatMap(expectations) : [];
}

function kindOf(value: unknown): string {
  if (value === null) return "nothing";
  if (Array.isArray(value)) return "a list";
  if (isRecord(value)) return "a map";
  if (typeof value === "function") return "a function";
  return typeof value === "string" ? JSON.stringify(value.slice(0, 60)) : String(value);
}
