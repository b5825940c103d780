import { UsageError } from "../errors.ts";
import { errorMessage, isRecord } from "../json.ts";

/** What becomes of a blocked tool in a request. The gate refuses it in every case. */
export type Visibility = "remove" | "mask" | "keep";

export type Provider = "openai" | "openai-compatible" | "anthropic" | "gemini" | "bedrock" | "ollama" | "other";

interface Abilities {
  readonly visibility: Visibility;
  /** It can narrow the choice without changing the tool list. */
  readonly masks: boolean;
  /** `alone`: only by sending that one tool and requiring a call. */
  readonly forces: "by-name" | "alone" | "never";
  /** It takes the choice "none". */
  readonly forbids: boolean;
  /** It rejects a history of calls when no tool is defined. */
  readonly needsTools: boolean;
}

const PROVIDERS: Record<Provider, Abilities> = {
  openai: { visibility: "mask", masks: true, forces: "by-name", forbids: true, needsTools: false },
  // llama.cpp turns a named choice into "auto" without a word.
  "openai-compatible": { visibility: "remove", masks: true, forces: "alone", forbids: true, needsTools: false },
  // A changed tool list voids the prompt cache, and the thinking blocks of the newest models.
  anthropic: { visibility: "keep", masks: false, forces: "by-name", forbids: true, needsTools: true },
  // Its `allowedFunctionNames` goes with the mode that requires a call, so a masked model could never answer.
  gemini: { visibility: "remove", masks: false, forces: "by-name", forbids: true, needsTools: false },
  bedrock: { visibility: "remove", masks: false, forces: "by-name", forbids: false, needsTools: true },
  ollama: { visibility: "remove", masks: false, forces: "never", forbids: false, needsTools: false },
  other: { visibility: "remove", masks: false, forces: "by-name", forbids: false, needsTools: false },
};

export interface SteerOptions {
  /** The names of the tools that the request would carry. */
  readonly tools: readonly string[];
  readonly provider: Provider;
  /** Default: what suits the provider. */
  readonly visibility?: Visibility;
  /** False if this request must not set a tool choice. */
  readonly canForce?: boolean;
  /** False if this request can't carry a mask. `mask` then keeps the tools. */
  readonly canMask?: boolean;
}

export interface Steering {
  /** The tools to send, in their order. */
  readonly tools: readonly string[];
  /** The mask: those of `tools` that the model may call. */
  readonly allowed?: readonly string[];
  readonly choice: "auto" | "none" | "required" | { readonly tool: string };
}

/** How to put a step's plan to a provider. */
export function steer(
  plan: { readonly blocked: readonly { readonly tool: string }[]; readonly forced: string | null },
  { tools, provider, visibility, canForce = true, canMask = true }: SteerOptions,
): Steering {
  const abilities = PROVIDERS[provider];
  const strategy = visibility ?? abilities.visibility;
  const blocked = new Set(plan.blocked.map(({ tool }) => tool));
  const offered = tools.filter((tool) => !blocked.has(tool));

  if (offered.length === 0) {
    if (tools.length === 0 || (strategy === "remove" && !abilities.needsTools)) return { tools: [], choice: "auto" };
    return { tools, choice: canForce && abilities.forbids ? "none" : "auto" };
  }
  const sent = strategy === "remove" ? offered : tools;
  if (canForce && plan.forced !== null && offered.includes(plan.forced) && abilities.forces !== "never") {
    const alone = abilities.forces === "alone" && strategy === "remove";
    return alone ? { tools: [plan.forced], choice: "required" } : { tools: sent, choice: { tool: plan.forced } };
  }
  const masked = strategy === "mask" && canMask && abilities.masks && offered.length < tools.length;
  return masked ? { tools, allowed: offered, choice: "auto" } : { tools: sent, choice: "auto" };
}

/** Whether a steered request is worth sending again with no tool choice. Providers word this rejection in many ways. */
export function rejectsToolChoice(error: unknown): boolean {
  const status = isRecord(error) ? (error.status ?? error.statusCode) : undefined;
  return status === 400 || status === 422 || /tool.?choice|allowed.?(tools|function)/i.test(errorMessage(error));
}

export function checkVisibility(visibility: unknown): void {
  if (visibility === undefined || visibility === "remove" || visibility === "mask" || visibility === "keep") return;
  throw new UsageError(`visibility must be "remove", "mask" or "keep", not ${JSON.stringify(visibility)}.`);
}
