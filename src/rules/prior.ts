import type { Args, Prior } from "../expressions/expression.ts";
import { parseJsonOrText } from "../json.ts";
import type { Call } from "./call.ts";

/** A finished call as expressions see it. Its output is parsed once, and only if something reads `result`. */
export class FinishedCall implements Prior {
  readonly tool: string;
  readonly args: Args;
  readonly text: string;
  /** Where in its conversation the call stood. */
  readonly origin: Pick<Call, "step" | "serial">;
  #result: unknown;

  constructor(tool: string, args: Args, text: string, origin: Pick<Call, "step" | "serial">) {
    this.origin = origin;
    this.tool = tool;
    this.args = args;
    this.text = text;
  }

  get result(): unknown {
    this.#result ??= parseJsonOrText(this.text);
    return this.#result;
  }

  toJSON(): Prior {
    return { tool: this.tool, args: this.args, text: this.text, result: this.result };
  }
}

// CEL takes for a map whatever has `Object` as its constructor.
Object.defineProperty(FinishedCall.prototype, "constructor", { value: Object });
