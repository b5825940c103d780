import type { Args, Expression, Prior } from "../expressions/expression.ts";
import { parseJsonOrText } from "../json.ts";

/** Where in its conversation a call stood. */
export interface Origin {
  readonly step: number;
  readonly serial: number;
}

/** A call with its output, which is parsed once, and only if something reads `result`. */
export class FinishedCall implements Prior {
  readonly tool: string;
  readonly args: Args;
  readonly text: string;
  /** The JSON of `result`, where that is not the text. */
  readonly structured: string | undefined;
  readonly origin: Origin;
  #result: unknown;

  constructor(
    tool: string,
    args: Args,
    output: { readonly text: string; readonly structured?: string | undefined },
    origin: Origin,
  ) {
    this.tool = tool;
    this.args = args;
    this.text = output.text;
    this.structured = output.structured;
    this.origin = origin;
  }

  get result(): unknown {
    this.#result ??= parseJsonOrText(this.structured ?? this.text);
    return this.#result;
  }

  /** The plain object that an expression knows as `prior`. */
  seenBy({ readsResult }: Pick<Expression, "readsResult">): Prior {
    return { tool: this.tool, args: this.args, text: this.text, result: readsResult ? this.result : undefined };
  }

  toJSON(): Prior {
    return this.seenBy({ readsResult: true });
  }
}
