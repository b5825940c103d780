import { CAPPED } from "../engine/built-ins.ts";
import type { Plan } from "../engine/plan.ts";
import { UsageError } from "../errors.ts";
import { errorMessage, isRecord } from "../json.ts";

/** What becomes of a blocked tool in a request. The gate refuses it in every case. */
export type Visibility = "remove" | "mask" | "keep";

export type Provider =
  "openai" | "openai-compatible" | "anthropic" | "gemini" | "bedrock" | "mistral" | "ollama" | "other";

interface Abilities {
  readonly visibility: Visibility;
  /** It can narrow the choice without changing the tool list. */
  readonly masks: boolean;
  /** `alone`: only by sending that one tool and requiring a call. */
  readonly forces: "by-name" | "alone" | "never";
  /** It takes the choice "none". */
  readonly forbids: boolean;
  /** It takes a user's message straight after a tool's result. */
  readonly anyOrder: boolean;
}

const PROVIDERS: Record<Provider, Abilities> = {
  openai: { visibility: "mask", masks: true, forces: "by-name", forbids: true, anyOrder: true },
  // llama.cpp turns a named choice into "auto" without a word.
  "openai-compatible": { visibility: "remove", masks: true, forces: "alone", forbids: true, anyOrder: false },
  // A changed tool list voids the prompt cache, and the thinking blocks of the newest models.
  anthropic: { visibility: "keep", masks: false, forces: "by-name", forbids: true, anyOrder: true },
  // Its `allowedFunctionNames` goes with the mode that requires a call, so a masked model could never answer.
  gemini: { visibility: "remove", masks: false, forces: "by-name", forbids: true, anyOrder: true },
  bedrock: { visibility: "remove", masks: false, forces: "by-name", forbids: false, anyOrder: false },
  mistral: { visibility: "remove", masks: false, forces: "by-name", forbids: true, anyOrder: false },
  ollama: { visibility: "remove", masks: false, forces: "never", forbids: false, anyOrder: false },
  other: { visibility: "remove", masks: false, forces: "by-name", forbids: true, anyOrder: false },
};

const AFTER_RESULTS = "I have seen what the tools returned.";

export interface SteerOptions {
  /** The names of the tools that the request would carry. */
  readonly tools: readonly string[];
  readonly provider: Provider;
  /** The tools that the history holds calls of. */
  readonly calledTools?: () => readonly string[];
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
  plan: Pick<Plan, "blocked" | "forced">,
  { tools, provider, calledTools, visibility, canForce = true, canMask = true }: SteerOptions,
): Steering {
  const abilities = PROVIDERS[provider];
  const strategy = visibility ?? abilities.visibility;
  const blocked = new Set(plan.blocked.map(({ tool }) => tool));
  const offered = tools.filter((tool) => !blocked.has(tool));

  if (offered.length === 0) {
    const kept = strategy === "remove" ? toolsToKeep(plan, tools, calledTools?.() ?? []) : tools;
    return { tools: kept, choice: kept.length > 0 && canForce && abilities.forbids ? "none" : "auto" };
  }
  const sent = strategy === "remove" ? offered : tools;
  if (canForce && plan.forced !== null && offered.includes(plan.forced) && abilities.forces !== "never") {
    const alone = abilities.forces === "alone" && strategy === "remove";
    return alone ? { tools: [plan.forced], choice: "required" } : { tools: sent, choice: { tool: plan.forced } };
  }
  const masked = strategy === "mask" && canMask && abilities.masks && offered.length < tools.length;
  return masked ? { tools, allowed: offered, choice: "auto" } : { tools: sent, choice: "auto" };
}

/**
 * With every tool blocked. Anthropic, Bedrock and gateways to them reject a history of calls when no tool is defined.
 * A tool that a rule hides, and that the model has never called, stays hidden.
 */
function toolsToKeep(
  { blocked }: Pick<Plan, "blocked">,
  tools: readonly string[],
  called: readonly string[],
): readonly string[] {
  const hidden = new Set(blocked.flatMap(({ tool, rules }) => (rules.some((id) => id !== CAPPED.by.id) ? tool : [])));
  const kept = tools.filter((tool) => !hidden.has(tool) || called.includes(tool));
  return kept.length === 0 && called.length > 0 ? tools.slice(0, 1) : kept;
}

/** Mistral's models, and Llama on Bedrock, reject a user's message straight after a tool's result. A reply goes between. */
export function withRepliesToResults<Message>(
  provider: Provider,
  messages: readonly Message[],
  roleOf: (message: Message) => string | undefined,
  reply: (text: string) => Message,
): Message[] {
  const followsResult = (message: Message, index: number): boolean =>
    index > 0 && roleOf(message) === "user" && roleOf(messages[index - 1] as Message) === "tool";
  if (PROVIDERS[provider].anyOrder || !messages.some(followsResult)) return [...messages];
  return messages.flatMap((message, index) =>
    followsResult(message, index) ? [reply(AFTER_RESULTS), message] : [message],
  );
}

/** Whether a steered request is worth sending again with no tool choice. Providers word this rejection in many ways. */
export function rejectsToolChoice(error: unknown): boolean {
  const status = isRecord(error)
    ? (error.status ?? error.statusCode ?? Object(error.$metadata).httpStatusCode)
    : undefined;
  return status === 400 || status === 422 || /tool.?choice|allowed.?(tools|function)/i.test(errorMessage(error));
}

export function checkVisibility(visibility: unknown): void {
  if (visibility === undefined || visibility === "remove" || visibility === "mask" || visibility === "keep") return;
  throw new UsageError(`visibility must be "remove", "mask" or "keep", not ${JSON.stringify(visibility)}.`);
}
