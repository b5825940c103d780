import type { z } from "zod";
import { Fault, type Prior } from "../expressions/expression.ts";
import { type Key, KeyReader } from "../expressions/keys.ts";
import type { ToolSet } from "../expressions/tool-set.ts";
import type { Call } from "./call.ts";
import type { Marked } from "./marks.ts";
import type { Mention } from "./mention.ts";
import type { FinishedCall } from "./prior.ts";
import type { same } from "./schemas.ts";
import { variablesFor } from "./variables.ts";

const NOT_FINISHED = new Fault("the call has not finished");

/** The two sides of `same`: the key of the call being judged, and the key of an earlier call. */
export class Same {
  readonly own: KeyReader;
  readonly prior: KeyReader;
  /** Whether equal calls, in the role of `prior`, may have different keys. */
  readonly varies: boolean;
  private readonly needsOutput: boolean;

  constructor(written: z.output<typeof same> | undefined) {
    const sides = Array.isArray(written) ? { value: written, as: written } : written;
    this.own = new KeyReader(sides?.value, true);
    this.prior = new KeyReader(sides?.as, true);
    this.needsOutput = ["text", "result"].some((field) => this.prior.expression?.reads("prior", field));
    const { expression } = this.prior;
    this.varies = expression !== undefined && (this.needsOutput || expression.mayRead("context"));
  }

  /** The keys of a call in the role of `prior`. Before it has finished, only its arguments can tell them. */
  priorKeys(call: Call, prior: FinishedCall | undefined): readonly Key[] | Fault {
    const { expression } = this.prior;
    if (!expression) return this.prior.read(call);
    if (!prior && this.needsOutput) return NOT_FINISHED;
    if (prior) return this.prior.read(variablesFor(expression, call, { prior }));
    return this.prior.read({ prior: unfinished(call, expression.source === undefined), context: call.context });
  }

  mentions(tools: ToolSet, priorTools: ToolSet, isOwnLate = false): Mention[] {
    return [
      { path: ["same"], argumentNames: this.own.names, of: tools },
      { path: ["same", "value"], expression: this.own.expression, of: tools, isLate: isOwnLate },
      { path: ["same", "as"], expression: this.prior.expression, priorOf: priorTools, isLate: true },
    ];
  }
}

/** The texts of keys, or `null` if they are missing. */
export function marked(keys: readonly Key[] | Fault): Marked {
  return keys instanceof Fault ? null : keys.map((key) => key.text);
}

/** CEL is known not to read the output. A function shows that it does by trying. */
function unfinished({ tool, args }: Call, isForFunction: boolean): Prior {
  if (!isForFunction) return { tool, args, text: "", result: undefined };
  const missing = (): never => {
    throw new Error(NOT_FINISHED.message);
  };
  return {
    tool,
    args,
    get text() {
      return missing();
    },
    get result() {
      return missing();
    },
  };
}
