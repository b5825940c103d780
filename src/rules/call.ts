import { digest, quickHash } from "../digest.ts";
import type { Annotations, Args, Context, Prior } from "../expressions/expression.ts";
import type { FactSource, Lack } from "../expressions/names.ts";
import { canonicalJson } from "../json.ts";
import type { LoadedValues } from "./loaded-values.ts";
import type { Memory } from "./memory.ts";
import type { FinishedCall } from "./prior.ts";

/** A call as expressions see it, with its place in the conversation. */
export interface Call {
  readonly tool: string;
  readonly args: Args;
  readonly context: Context;
  readonly now: Date;
  readonly annotations: Annotations;
  /** The arguments that its tool takes, where the schema lists them all. */
  readonly takes?: readonly string[] | undefined;
  /** The clock at its step. */
  readonly step: number;
  /** Unique in its step: a retry of a call has a number of its own. */
  readonly serial: number;
  /** Set while it is judged or admitted, if the policy has facts. */
  readonly facts?: FactSource | undefined;
}

/** `withdrawn`: it was admitted, and then never started. */
export type Outcome = "succeeded" | "failed" | "unknown" | "withdrawn";

export interface EndedCall {
  readonly call: Call;
  readonly outcome: Outcome;
  /** `flagged`: it threw, or came back marked as an error. `apparent`: its output only looks like one. */
  readonly error?: "flagged" | "apparent" | undefined;
  /** The call with its output, or with the message it threw. Absent if it never returned, or its output is lost. */
  readonly prior: FinishedCall | undefined;
  readonly finishedAt: number;
}

/** What a rule may look at, besides the call. */
export interface MemoryView {
  readonly memory: Memory;
  /** The agent's tools, where they are known. */
  readonly tools: readonly string[] | undefined;
  /** The arguments of each tool whose schema lists them all. */
  readonly toolArgs?: ReadonlyMap<string, readonly string[]> | undefined;
  readonly loaded?: LoadedValues | undefined;
  /** The memory is never saved, so it may hold values that are not JSON. */
  readonly isUnsaved?: boolean;
  /** Whether a thought was fresh when the step began. */
  readonly fresh: boolean;
  /** Earlier steps whose calls are still running, on a host where steps overlap. */
  readonly running?: ReadonlySet<number> | undefined;
}

/** What a plan knows of a call that has not been written yet. */
export type PlannedCall = Pick<Call, "tool" | "context" | "now" | "annotations" | "facts">;

export interface Fix {
  readonly tool: string;
  readonly args?: Args;
}

/** Why a rule refuses. */
export interface Objection {
  /** A sentence for the model. It never holds a value from `context`. */
  readonly reason: string;
  readonly fix?: readonly Fix[];
  /** The fix counts only if it is made alone, after all others. */
  readonly isLast?: true;
  /**
   * What is left to do, beyond the fix. `refresh`: a result stands in the way, and a later one may differ.
   * `tell-user`: no call is known to help. `none`: it is certain that none can.
   */
  readonly remedy?: "change-arguments" | "ask-user" | "refresh" | "wait" | "tell-user" | "none";
  /** A person's approval would lift it. */
  readonly asks?: true;
  readonly error?: string;
  readonly unmet?: string;
  readonly evidence?: Prior;
  /** For the person who is asked. */
  readonly question?: string;
  /** The entries of facts that are missing. The engine then words the objection. */
  readonly lacks?: readonly Lack[] | undefined;
  readonly facts?: readonly FactRead[];
}

/** An entry of a fact, with as much of its value as the policy reads. */
export interface FactRead {
  readonly fact: string;
  /** One value, or a list of them. A single value has none. */
  readonly key?: unknown;
  readonly value: unknown;
}

/** Equal for calls with the same tool and arguments, whatever the order of their keys. */
export function identity({ tool, args }: Pick<Call, "tool" | "args">): string {
  return digest(canonicalJson([tool, args]));
}

let latest: { readonly call: Call; readonly fingerprint: string } | undefined;

/** Like `identity`, and far quicker. It is no cryptographic hash, so two calls that share one must only ever refuse more. */
export function fingerprint(call: Call): string {
  if (latest?.call !== call) latest = { call, fingerprint: quickHash([call.tool, call.args]) };
  return latest.fingerprint;
}
