import type { BaseMessage } from "@langchain/core/messages";
import { RunnableBinding } from "@langchain/core/runnables";
import { boundMember } from "../../runtime/bound-member.ts";

export type Fold = (messages: readonly BaseMessage[]) => BaseMessage[];

/**
 * The model, with `fold` applied to what it is sent. Middleware listed after toolrail thus sees a lookup under its own
 * name, and can redact it. Where such middleware swaps the model, the lookup is sent as a step of its own.
 */
export function foldingModel<Model extends object>(model: Model, fold: Fold): Model {
  // A proxy, since LangChain and its middleware know a model by its class.
  return new Proxy(model, {
    get(target, key) {
      const value = boundMember(target, key);
      if (key === "bound" && RunnableBinding.isRunnableBinding(target)) return foldingModel(target.bound, fold);
      if (typeof value !== "function") return value;
      if (key === "bindTools") return (...args: unknown[]) => foldingModel(value(...args), fold);
      if (key !== "invoke") return value;
      return (input: unknown, config: unknown) => value(Array.isArray(input) ? fold(input) : input, config);
    },
  });
}
