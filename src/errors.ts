import type { TurnCall } from "./turn-call.ts";

/** What kind of error it is. Codes stay the same from release to release, and messages do not. */
export type ErrorCode = "input" | "setup" | "usage" | "state" | "store" | "mcp" | "turn_failed" | "tool_failure";

const MARKER: unique symbol = Symbol.for("toolrail.error");

/** The base of every error that toolrail throws. */
export class ToolrailError extends Error {
  override readonly name: string = "ToolrailError";
  readonly code: ErrorCode;

  constructor(code: ErrorCode, message?: string, options?: ErrorOptions) {
    super(message, options);
    this.code = code;
    Object.defineProperty(this, MARKER, { value: true });
  }

  /** Unlike `instanceof`, this holds for an error from another copy of toolrail, as in a bundle. */
  static isInstance(error: unknown): error is ToolrailError {
    return Object(error)[MARKER] === true;
  }
}

/** The policy can't be enforced as the agent is set up. The message says what to change. */
export class SetupError extends ToolrailError {
  override readonly name: string = "SetupError";

  constructor(message?: string, options?: ErrorOptions) {
    super("setup", message, options);
  }
}

/** A function was given a wrong argument, or was called at the wrong time. */
export class UsageError extends ToolrailError {
  override readonly name: string = "UsageError";

  constructor(message: string, options?: ErrorOptions) {
    super("usage", message, options);
  }
}

/** Saved state can't be used. Starting afresh instead would hand back spent quota. */
export class StateError extends ToolrailError {
  override readonly name: string = "StateError";

  constructor(message: string, options?: ErrorOptions) {
    super("state", message, options);
  }
}

/** A store can't be reached, or is full. */
export class StoreError extends ToolrailError {
  override readonly name: string = "StoreError";

  constructor(message: string, options?: ErrorOptions) {
    super("store", message, options);
  }
}

/** Throw it from a tool to say that nothing happened. After any other error the side effect may have happened. */
export class ToolFailure extends ToolrailError {
  override readonly name: string = "ToolFailure";

  constructor(message?: string, options?: ErrorOptions) {
    super("tool_failure", message, options);
  }
}

/** The model ran out of retries or steps. There is no answer; the calls that ran before it stay done. */
export class TurnFailedError extends ToolrailError {
  override readonly name: string = "TurnFailedError";
  /** Reason codes such as `finish.signal`, and the ids of unmet rules. */
  readonly reasons: readonly string[];
  /** What became of the turn's calls. */
  readonly calls: readonly TurnCall[];

  constructor({
    message,
    reasons,
    calls = [],
  }: { readonly message: string; readonly reasons: readonly string[]; readonly calls?: readonly TurnCall[] }) {
    super("turn_failed", message);
    this.calls = calls;
    this.reasons = reasons;
  }
}
