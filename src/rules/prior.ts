import type { Args, Prior } from "../expressions/expression.ts";
import { parseJsonOrText } from "../json.ts";
import type { Call } from "./call.ts";

/** A finished call as expressions see it. Its output is parsed once, and only if something reads `result`. */
export class FinishedCall implements Prior {
  readonly tool: string;
  readonly args: Args;
  readonly text: string;
  declare readonly result: unknown;
  readonly #origin: Pick<Call, "step" | "serial">;
  #result: unknown;

  static readonly #lazyResult = {
    enumerable: true,
    get(this: FinishedCall): unknown {
      this.#result ??= parseJsonOrText(this.text);
      return this.#result;
    },
  };

  constructor(tool: string, args: Args, text: string, origin: Pick<Call, "step" | "serial">) {
    this.tool = tool;
    this.args = args;
    this.text = text;
    this.#origin = origin;
    Object.defineProperty(this, "result", FinishedCall.#lazyResult);
  }

  /** Where in its conversation the call stood. */
  get origin(): Pick<Call, "step" | "serial"> {
    return this.#origin;
  }
}

// CEL reads only own properties, and only of objects that have `Object` as their constructor.
Object.defineProperty(FinishedCall.prototype, "constructor", { value: Object });
