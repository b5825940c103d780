import {
  getCurrentSpan,
  getCurrentTrace,
  type ModelRequest,
  NoopSpan,
  NoopTrace,
  RunContext,
  type RunState,
  type Span,
  tool,
  withTraceContext,
} from "@openai/agents-core";
// A namespace, so that an SDK that lacks a name still loads, and gets the message about its version.
import * as internal from "@openai/agents-core/utils/internal";
import { SetupError } from "../../errors.ts";
import { boundMember } from "../../runtime/bound-member.ts";
import type { AnyAgent } from "./binding.ts";

// All that toolrail relies on in the Agents SDK and that the SDK does not document. A shape that is not known stops the run.

export type FunctionToolPreparedInput = internal.FunctionToolPreparedInput;
export const { prepareFunctionToolInput, setFunctionToolPreparedInput } = internal;

type State = RunState<unknown, AnyAgent>;
type AnySpan = Pick<Span<never>, "setError"> & { readonly spanData: { type: string; mcp_data?: unknown } };

function unknownShape(what: string): SetupError {
  return new SetupError(
    `toolrail can't tell ${what} in this version of @openai/agents-core, so it can't keep its guarantees. Upgrade toolrail, or install a version that it supports.`,
  );
}

export function contextOf(state: State): RunContext {
  if (state._context instanceof RunContext) return state._context;
  throw unknownShape("a saved run's context");
}

export function isKeptByServer(state: State): boolean {
  return Boolean(state._conversationId ?? state._previousResponseId);
}

/** Says that the reasoning effort is the model's default, which the SDK leaves out beside a stored prompt. */
export function markEffortImplicit(request: ModelRequest): void {
  Object.assign(Object(request)._internal ?? {}, { reasoningEffortImplicit: true });
}

export interface SpanSigns<Output> {
  readonly output: Output;
  /** The SDK caught the tool's exception, and made an ordinary output of it. */
  readonly threw: boolean;
  readonly isMcp: boolean;
}

/** Runs a tool. The only signs of what it was and how it ended are on the current span, with tracing on or off. */
export async function withSpanSigns<Output>(
  invoke: () => Promise<Output>,
  own: AnySpan = (getCurrentSpan() as AnySpan | null) ?? idleSpan(),
): Promise<SpanSigns<Output>> {
  const [touched, before] = [new Set<PropertyKey>(), own.spanData.mcp_data];
  const span = new Proxy(own, {
    set: (_, key, value) => Reflect.set(own, key, value),
    get(_, key) {
      touched.add(key);
      return boundMember(own, key);
    },
  });
  const output = await withTraceContext({ trace: getCurrentTrace() ?? new NoopTrace(), span: span as never }, invoke);
  // With tracing off, parallel calls share a span.
  const isOwnSpan = touched.has("spanData") || own.spanData.type === "function";
  return { output, threw: touched.has("setError"), isMcp: isOwnSpan && own.spanData.mcp_data !== before };
}

function idleSpan(): AnySpan {
  return new NoopSpan({ type: "custom", name: "tool", data: {} }, undefined as never);
}

/** If a caught exception left no sign, a failed lookup would unlock a payment. */
export async function checkSpanSigns(define: typeof tool = tool): Promise<void> {
  const parameters = { type: "object" as const, properties: {}, required: [], additionalProperties: false as const };
  const execute = (): never => {
    throw new Error("toolrail checks that it can see a tool's error.");
  };
  const probe = define({ name: "probe", description: "", parameters, execute });
  const signs = await withSpanSigns(() => probe.invoke(new RunContext(), "{}"), idleSpan()).catch(() => undefined);
  if (signs && !signs.threw) throw unknownShape("that a tool has thrown");
}
