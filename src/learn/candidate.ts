import { wordsOf } from "../check/tool-effect.ts";

/** A rule that the recordings suggest. It holds only the names of tools and arguments, and numbers. */
export interface Candidate {
  readonly id: string;
  /** Of candidates with the same purpose, only the one that holds best is kept, and of equals the first. */
  readonly purpose: string;
  readonly about: string;
  readonly tools: readonly string[];
  /** The rule's kind with its settings, as a policy writes them. */
  readonly written: Readonly<Record<string, unknown>>;
  /** It is kept only if no earlier candidate is kept for this purpose. */
  readonly unless?: string;
  /** The highest chance of being broken in a new conversation that calls its tools. */
  readonly maxRisk: number;
}

/** A prerequisite that is broken says what to call, and the agent goes on. The other rules stop it. */
export const MAX_RISK = { mendable: 0.1, final: 0.05 } as const;

/** The chance that the next conversation breaks a rule, by Laplace's rule of succession. Few examples make it high. */
export function riskOf(broken: number, conversations: number): number {
  return (broken + 1) / (conversations + 2);
}

export function idOf(...parts: string[]): string {
  const words = parts.flatMap((part) => wordsOf(part.split("__").at(-1) ?? ""));
  return words
    .join("-")
    .replace(/[^a-z\d-]/g, "x")
    .replace(/^(?![a-z])/, "rule-");
}
