import type { BaseMessage } from "@langchain/core/messages";
import { SetupError } from "../../errors.ts";

export interface RunConfig {
  readonly configurable?: Record<string, unknown>;
  readonly context?: unknown;
  readonly signal?: AbortSignal;
}

/** Where a node stands in a run. */
export interface Place {
  readonly saved: string | undefined;
  readonly messages: readonly BaseMessage[];
  readonly config: RunConfig;
  /** Tells apart the conversations of one thread. */
  readonly scope?: string;
}

export function threadOf(config: RunConfig | undefined): string | undefined {
  const thread = config?.configurable?.thread_id;
  if (thread === undefined || thread === null || thread === "") return undefined;
  if (typeof thread !== "object" || !String(thread).startsWith("[object ")) return String(thread);
  throw new SetupError(`thread_id is ${thread}, so every user would share one conversation. Pass text or a number.`);
}

export function contextOf(config: RunConfig | undefined): Record<string, unknown> {
  return (config?.context ?? {}) as Record<string, unknown>;
}
