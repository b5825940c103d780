import type { ContextPath } from "../expressions/context-reads.ts";
import type { Expression } from "../expressions/expression.ts";
import type { CompiledPolicy } from "../policy/policy.ts";
import type { PiiKind } from "../rules/detect-pii.ts";
import type { Rule } from "../rules/rule.ts";
import type { EventBody, PrivacyFields } from "./events.ts";

/** Tells listeners, who don't know the policy, what it reads of `context` and what it keeps out of arguments. */
export class Privacy {
  readonly #written: readonly ContextPath[];
  readonly #functions: readonly Expression[];
  readonly #concealing: readonly Rule[];
  readonly #pii: readonly PiiKind[];

  constructor({ mentions, rules }: CompiledPolicy) {
    const expressions = mentions.flatMap(({ expression }) => expression ?? []);
    this.#functions = expressions.filter(({ source }) => source === undefined);
    this.#written = distinctPaths(expressions.filter(({ source }) => source !== undefined));
    this.#concealing = rules.filter(({ conceals }) => conceals.length > 0);
    this.#pii = kindsOf(this.#concealing);
    for (const expression of this.#functions) expression.watchContext();
  }

  of(event: EventBody): PrivacyFields | undefined {
    if (event.type === "message") return this.#pii.length > 0 ? { pii: this.#pii } : undefined;
    if (event.type !== "call" && event.type !== "answer") return undefined;
    const contextPaths = this.#functions.length === 0 ? this.#written : distinctPaths(this.#functions, this.#written);
    if (this.#pii.length === 0) return { contextPaths };
    if (event.type === "answer") return { contextPaths, pii: this.#pii };
    const objecting = [...event.rules, ...event.warnings];
    // A built-in refusal, whose id has a dot, may have come before any rule saw the arguments.
    const wasNotScanned = objecting.some((id) => id.includes("."));
    const rules = this.#concealing.filter(
      ({ id, tools }) => objecting.includes(id) || (wasNotScanned && tools.has(event.tool)),
    );
    return { contextPaths, pii: this.#pii, ...(rules.length > 0 && { piiInArgs: kindsOf(rules) }) };
  }
}

const known = new WeakMap<CompiledPolicy, Privacy>();

export function privacyOf(policy: CompiledPolicy): Privacy {
  const privacy = known.get(policy) ?? new Privacy(policy);
  known.set(policy, privacy);
  return privacy;
}

/** Frozen, since every event shares them. */
function distinctPaths(expressions: readonly Expression[], more: readonly ContextPath[] = []): readonly ContextPath[] {
  const paths = [...more, ...expressions.flatMap(({ contextPaths }) => contextPaths)];
  return Object.freeze([...new Map(paths.map((path) => [JSON.stringify(path), Object.freeze(path)])).values()]);
}

function kindsOf(rules: readonly Rule[]): readonly PiiKind[] {
  return Object.freeze([...new Set(rules.flatMap(({ conceals }) => conceals))]);
}
