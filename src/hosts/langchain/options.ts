import type { BaseChatModel } from "@langchain/core/language_models/chat_models";
import type { EnforceOptions, SteeringOptions } from "../../runtime/options.ts";

export interface ToolrailOptions extends Omit<EnforceOptions, "selector">, SteeringOptions {
  /** Picks each turn's tools for the policy's `select`: a function, or a model to ask. Default: the agent's model. */
  readonly selector?: EnforceOptions["selector"] | BaseChatModel;
  /** Every tool the agent may have. Needed only when other middleware hides some of them from toolrail. */
  readonly tools?: readonly (string | { readonly name: string })[];
}
