import { TurnFailedError } from "../../errors.ts";

/**
 * Options for the SDK's UI streams, under which a failed turn shows its own message. Any other error stays masked,
 * and a tool's error keeps the text that the model read, as they do by default.
 */
export const showFailedTurns: { readonly onError: (error: unknown) => string; readonly redactToolErrors: false } = {
  onError: (error) => (error instanceof TurnFailedError ? error.message : "An error occurred."),
  redactToolErrors: false,
};

type UiOptions = { readonly onError?: unknown } | undefined;

/** The place of the options among each method's arguments. */
const UI_METHODS = { toUIMessageStream: 0, toUIMessageStreamResponse: 0, pipeUIMessageStreamToResponse: 1 };

/** Makes `showFailedTurns` the default of a streamed result's own methods. */
export function withFailedTurnsShown<Result extends object>(result: Result): Result {
  for (const [name, place] of Object.entries(UI_METHODS)) {
    const method = Reflect.get(result, name) as (...args: unknown[]) => unknown;
    const value = (...args: unknown[]): unknown => {
      const own = args[place] as UiOptions;
      if (!own?.onError) args[place] = { ...showFailedTurns, ...own, onError: showFailedTurns.onError };
      return method.apply(result, args);
    };
    Object.defineProperty(result, name, { value, configurable: true, writable: true });
  }
  return result;
}
