import { AsyncLocalStorage } from "node:async_hooks";
import { parseCallbackConfigArg } from "@langchain/core/callbacks/manager";
import { ensureConfig, type RunnableConfig, RunnableToolLike } from "@langchain/core/runnables";
import { StructuredTool } from "@langchain/core/tools";
import {
  type EnclosingCall,
  innermostCall,
  isApprovedInside,
  nextJudge,
  tooLateToJudge,
} from "../../runtime/enclosing-call.ts";
import { refusalOf, swappedIn } from "./gate-call.ts";
import { graphNamespace } from "./internals.ts";
import { NestedCalls } from "./nested-calls.ts";
import type { RunConfig } from "./place.ts";
import { callOf } from "./tool-args.ts";
import { noteReturn } from "./tool-result.ts";
import { type Tool, withInvoke } from "./tools.ts";

// A subagent's tools are in a closure, and LangChain has no hook that can refuse their calls with a result. So the base
// classes' `invoke` and `call` are wrapped. Outside a gated call that only notes that a tool is running.

type Invoke = (this: Tool, input: unknown, config?: RunnableConfig) => Promise<unknown>;
/** Deprecated, and still public. */
type Call = (this: Tool, input: unknown, config?: RunnableConfig, tags?: string[]) => Promise<unknown>;

const watched = new WeakSet<object>();
/** The names of the tools that are on their way from `invoke` to `call`. */
const invoked = new WeakMap<EnclosingCall, string[]>();
const inTool = new AsyncLocalStorage<true>();

/** Whether a tool has started this run, though no gate need stand round that tool. */
export function isStartedByTool(config: RunConfig): boolean {
  // The first agent may have been built inside the tool, when `invoke` was not wrapped yet.
  return inTool.getStore() ?? /(^|\|)tools:/.test(graphNamespace(config));
}

/** With a tool, also the base class of its own copy of LangChain. */
export function watchTools(tool?: Tool): void {
  watch(StructuredTool.prototype);
  watch(RunnableToolLike.prototype);
  if (!tool || tool instanceof StructuredTool) return;
  let base: object | undefined;
  for (let type = Object.getPrototypeOf(tool); type; type = Object.getPrototypeOf(type))
    if (Object.hasOwn(type, "invoke") && Object.hasOwn(type, "call")) base = type;
  if (base) watch(base);
}

function watch(prototype: object): void {
  if (watched.has(prototype)) return;
  watched.add(prototype);
  const { invoke: ownInvoke, call: ownCall } = prototype as { invoke: Invoke; call?: Call };
  const invoke: Invoke = function (input, config) {
    if (!innermostCall()) return inTool.run(true, () => ownInvoke.call(this, input, config));
    return invokeInside(this, input, config, (given, settings) => {
      const enclosing = innermostCall() as EnclosingCall;
      if (ownCall) invoked.set(enclosing, [...(invoked.get(enclosing) ?? []), this.name]);
      return ownInvoke.call(noteReturn(this), given, settings);
    });
  };
  Object.defineProperty(prototype, "invoke", { value: invoke, writable: true, configurable: true });
  if (!ownCall) return;
  const call: Call = function (input, config, tags) {
    if (!innermostCall()) return inTool.run(true, () => ownCall.call(this, input, config, tags));
    if (takeInvoked(this.name)) return ownCall.call(this, input, config, tags);
    return invokeInside(this, input, parseCallbackConfigArg(config), (given, settings) =>
      ownCall.call(noteReturn(this), given, settings, tags),
    );
  };
  Object.defineProperty(prototype, "call", { value: call, writable: true, configurable: true });
}

/** Whether this `call` is the one that an `invoke` leads to, which has passed the gate. */
function takeInvoked(name: string): boolean {
  const names = invoked.get(innermostCall() as EnclosingCall) ?? [];
  return names.includes(name) && names.splice(names.indexOf(name), 1).length > 0;
}

/** Passes an invocation through the gate of each conversation that it is made in, and then to `run`. */
export async function invokeInside(
  tool: Tool,
  input: unknown,
  config: RunnableConfig | undefined,
  run: Tool["invoke"],
): Promise<unknown> {
  const call = callOf(tool, input);
  const onward = (): Tool => withInvoke(tool, (given, settings) => invokeInside(tool, given, settings, run));
  const swap = swappedIn(call);
  if (swap) return swap(onward(), input, config);
  const judge = nextJudge(tool, { name: call.name, id: call.id });
  if (!judge) return run(input, config);
  if (judge.hasReturned) return refusalOf(call, tooLateToJudge(call.name));
  return NestedCalls.of(judge).invoke(
    judge.home,
    onward(),
    input,
    ensureConfig(config),
    isApprovedInside(judge, call.name),
  );
}
