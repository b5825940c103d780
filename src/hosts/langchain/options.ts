import type { BaseChatModel } from "@langchain/core/language_models/chat_models";
import type { EnforceOptions } from "../../runtime/bound-policy.ts";
import type { Visibility } from "../../runtime/steering.ts";

export interface ToolrailOptions extends Omit<EnforceOptions, "selector"> {
  /** Picks each turn's tools for the policy's `select`: a function, or a model to ask. Default: the agent's model. */
  readonly selector?: EnforceOptions["selector"] | BaseChatModel;
  /** What becomes of blocked tools in a request. Default: what suits the model's provider. */
  readonly visibility?: Visibility;
  /**
   * Keeps the model's tokens out of the `messages` stream until the answer is accepted.
   * Default: only when the policy has a `finish` block, or a call is still owed.
   */
  readonly holdAnswers?: boolean;
  /** Every tool the agent may have. Needed only when other middleware hides some of them from toolrail. */
  readonly tools?: readonly (string | { readonly name: string })[];
}
