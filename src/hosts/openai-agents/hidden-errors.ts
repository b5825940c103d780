import {
  getCurrentSpan,
  getCurrentTrace,
  type MCPServer,
  NoopSpan,
  NoopTrace,
  withTraceContext,
} from "@openai/agents-core";
import type { Ending } from "../../engine/ending.ts";
import { isRecord, outputText } from "../../json.ts";

// The SDK hands back a tool's exception, and an MCP server's error, as an ordinary output. Neither may unlock anything.

export type Invoked = { readonly ending: Ending } & ({ readonly output: unknown } | { readonly error: unknown });

const errorOutputs = new WeakSet<object>();

/** Calls a tool, and tells how it really ended. After `signal`, nobody sees its output, so its outcome is unknown. */
export async function invokeWatched(invoke: () => Promise<unknown>, signal: AbortSignal | undefined): Promise<Invoked> {
  let threw = false;
  // The one sign of a caught exception is the error that the SDK sets on the current span, with tracing on or off.
  const span = intercept(
    getCurrentSpan() ?? new NoopSpan({ type: "custom", name: "tool", data: {} }, undefined as never),
    (method) => {
      threw ||= method === "setError";
    },
  );
  try {
    const output = await withTraceContext({ trace: getCurrentTrace() ?? new NoopTrace(), span }, invoke);
    if (signal?.aborted) return { output, ending: { thrown: signal.reason } };
    if (threw) return { output, ending: { thrown: new Error(outputText(output)) } };
    return { output, ending: { output, isError: errorOutputs.has(Object(output)) } };
  } catch (error) {
    return { error, ending: { thrown: error } };
  }
}

/** Notes which outputs are `isError` results, as the SDK passes on only their content. */
export function watchServer(server: MCPServer): MCPServer {
  const note = (result: unknown): void => {
    if (Object(result).isError !== true) return;
    const content = isRecord(result) ? result.content : result;
    for (const output of [content, Object(content)[0]]) errorOutputs.add(Object(output));
  };
  return intercept(server, (method, result) => {
    if (method === "callTool" || method === "callToolResult") Promise.resolve(result).then(note, () => {});
  });
}

/** The same object, with `listener` told of each method call. */
function intercept<Target extends object>(
  target: Target,
  listener: (method: PropertyKey, result: unknown) => void,
): Target {
  return new Proxy(target, {
    set: (_, key, value) => Reflect.set(target, key, value),
    get(_, key) {
      const member: unknown = Reflect.get(target, key);
      if (typeof member !== "function" || key === "constructor") return member;
      return (...args: unknown[]) => {
        const result: unknown = member.apply(target, args);
        listener(key, result);
        return result;
      };
    },
  });
}
