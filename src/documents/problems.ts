import { ToolrailError } from "../errors.ts";

export type Path = readonly (string | number)[];

export interface Problem {
  readonly file?: string;
  readonly line?: number;
  readonly column?: number;
  /** The keys that lead to the faulty value. */
  readonly path: Path;
  readonly message: string;
}

export type Place = Pick<Problem, "file" | "line" | "column">;

/** Finds a value in its file. With `key`, it points at the value's key. */
export type Locate = (path: Path, key?: boolean) => Place;

export const NOWHERE: Locate = () => ({});

const MAX_LISTED = 50;

/** A policy or another input can't be used. It lists every problem found, each with its place. */
export class InputError extends ToolrailError {
  override readonly name: string = "InputError";
  readonly problems: readonly Problem[];

  constructor(problems: readonly Problem[]) {
    const sorted = problems.toSorted((a, b) => (a.line ?? 0) - (b.line ?? 0) || (a.column ?? 0) - (b.column ?? 0));
    const more = sorted.length > MAX_LISTED ? [`... and ${sorted.length - MAX_LISTED} more.`] : [];
    super("input", [...sorted.slice(0, MAX_LISTED).map(formatProblem), ...more].join("\n"));
    this.problems = sorted;
  }
}

export function formatProblem({ file, line, column, path, message }: Problem): string {
  const place = [file ?? (line === undefined ? undefined : "line"), line, column].filter((part) => part !== undefined);
  const keys = path.map((key, index) => (typeof key === "number" ? `[${key}]` : `${index ? "." : ""}${key}`));
  return [place.join(":").replace(/^line:/, "line "), keys.join(""), message].filter(Boolean).join(": ");
}
