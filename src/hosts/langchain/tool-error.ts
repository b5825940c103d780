import type { ToolCall } from "@langchain/core/messages";
import { ToolInputParsingException } from "@langchain/core/tools";
import { isGraphBubbleUp } from "@langchain/langgraph";
import { ToolInvocationError } from "langchain";
import { SetupError } from "../../errors.ts";
import { isError } from "../../realm.ts";
import type { Tool } from "./tools.ts";

// Behind any `wrapToolCall`, LangChain lets a tool's error end the run, unless it is a ToolInvocationError. Catching it
// would hide it from middleware further out. So a copy is thrown, of the same class, and branded as it leaves toolrail.

const copies = new WeakSet<object>();

/** Changes a tool that was made for one call. */
export function throwingCopies(gated: Tool): Tool {
  const { invoke } = gated;
  gated.invoke = (input, config) => invoke(input, config).catch(throwCopy);
  return gated;
}

function throwCopy(thrown: unknown): never {
  if (isGraphBubbleUp(thrown) || thrown instanceof ToolInputParsingException || thrown instanceof SetupError)
    throw thrown;
  const error = isError(thrown) ? thrown : new Error(String(thrown));
  const copy = Object.create(Object.getPrototypeOf(error));
  for (const key of ["name", "message", "stack", ...Reflect.ownKeys(error)]) set(copy, key, Reflect.get(error, key));
  copies.add(copy);
  throw copy;
}

/** Makes a tool's error one that LangChain gives the model as `text`. False for an error of other middleware. */
export function brandToolError(error: unknown, call: ToolCall, text: string): boolean {
  if (!isError(error) || !copies.has(error)) return ToolInvocationError.isInstance(error);
  for (const [key, value] of Object.entries(new ToolInvocationError(String(error), call))) set(error, key, value);
  set(error, "message", text);
  return true;
}

function set(target: object, key: PropertyKey, value: unknown): void {
  Object.defineProperty(target, key, { value, writable: true, configurable: true });
}
