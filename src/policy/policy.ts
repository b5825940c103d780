import type { z } from "zod";
import type { Locate } from "../documents/problems.ts";
import { UsageError } from "../errors.ts";
import type { Expression } from "../expressions/expression.ts";
import type { Names } from "../expressions/names.ts";
import type { NamedCalls, ToolSet } from "../expressions/tool-set.ts";
import type { Facts } from "../rules/facts/fact-reader.ts";
import type { Mention } from "../rules/mention.ts";
import type { Rule } from "../rules/rule.ts";
import type { Need } from "../rules/watchers.ts";
import type { SECTIONS } from "./schema.ts";
import type { ThinkTool } from "./think-tool.ts";

/** A checked and compiled policy. It holds no state, so one serves any number of agents. */
export interface Policy {
  readonly name: string | undefined;
  /** The rules in words, for the system prompt. Empty if there is nothing to say. */
  readonly prompt: string;
  /** The think tool, if the policy has one. */
  readonly thinkTool: ThinkTool | undefined;
}

export interface ThinkSettings {
  readonly tool: string;
  /** The strings that a thought is made of. */
  readonly fields: readonly string[];
  readonly hasSections: boolean;
  /** As written: the default is the engine's. */
  readonly maxInARow: number | undefined;
}

export interface SelectSettings {
  readonly groups: ReadonlyMap<string, { readonly about: string; readonly tools: ToolSet }>;
  readonly always: ToolSet | undefined;
  readonly max: number | undefined;
}

type WrittenFinish = NonNullable<z.output<typeof SECTIONS.finish>>;

/** An answer that matches says that one of these tools took effect. */
export interface Claim {
  readonly tools: ToolSet;
  readonly matches: (text: string) => boolean;
}

export interface FinishSettings extends Omit<WrittenFinish, "requires" | "terminal" | "claims"> {
  readonly claims: readonly Claim[];
  /** One set for each name or glob. */
  readonly requires: readonly ToolSet[];
  readonly terminal: ToolSet | undefined;
}

/** A rule, or a setting such as `finish.signal`, with what enforcing it takes. */
export interface Part {
  readonly id: string;
  readonly needs: readonly Need[];
}

/** The first entry that matches applies. One with no tools matches all. */
export type OutcomeConditions = readonly { readonly tools: ToolSet | undefined; readonly expression: Expression }[];

export interface CompiledPolicy {
  readonly name: string | undefined;
  readonly calls: NamedCalls;
  /** Those of the facts and of `let`. */
  readonly names: Names;
  readonly facts: Facts;
  readonly rules: readonly Rule[];
  readonly readOnly: ToolSet | undefined;
  readonly failure: OutcomeConditions;
  readonly success: OutcomeConditions;
  readonly think: ThinkSettings | undefined;
  readonly priority: readonly { readonly tools: ToolSet; readonly use: string }[];
  readonly select: SelectSettings | undefined;
  readonly finish: FinishSettings;
  readonly parts: readonly Part[];
  /** Every place that names a tool or an argument, by its whole path. */
  readonly mentions: readonly Mention[];
  readonly locate: Locate;
  /** The policy as JSON, unless it holds a function. */
  readonly text: string | undefined;
}

const COMPILED = Symbol.for("toolrail.compiled");

export function publish(policy: Policy, inner: CompiledPolicy): Policy {
  return Object.freeze(Object.defineProperty(policy, COMPILED, { value: inner }));
}

export function isPolicy(value: unknown): value is Policy {
  return COMPILED in Object(value);
}

export function compiled(policy: Policy): CompiledPolicy {
  const inner: CompiledPolicy | undefined = Object(policy)[COMPILED];
  if (inner) return inner;
  throw new UsageError("Expected a policy from definePolicy(object), parsePolicy(text) or loadPolicy(path).");
}

/** One policy may have been loaded twice. */
export function isSamePolicy(one: Policy, other: Policy): boolean {
  const { text } = compiled(one);
  return one === other || (text !== undefined && text === compiled(other).text);
}

/** Whether any part of the policy names the tool, or matches it with a glob. */
export function namesTool(policy: Policy, tool: string): boolean {
  return compiled(policy).mentions.some(({ tools }) => tools?.has(tool));
}

/** Whether any expression or function may read `annotations`. */
export function readsAnnotations(policy: Policy): boolean {
  return compiled(policy).mentions.some(({ expression }) => expression?.mayRead("annotations"));
}
