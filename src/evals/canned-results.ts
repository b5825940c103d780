import { AsyncLocalStorage } from "node:async_hooks";
import { ToolFailure, UsageError } from "../errors.ts";
import type { Args } from "../expressions/expression.ts";
import { matchesGlob } from "../expressions/tool-set.ts";
import { canonicalJson, outputText } from "../json.ts";
import { type FindStandIn, setStandIns } from "../runtime/stand-in.ts";
import type { GivenResult } from "./cases.ts";
import { holds } from "./match-calls.ts";

/** One from a recording is for exactly its arguments. */
export type CannedResult = GivenResult & { readonly isExact?: boolean };

const MAX_ARGUMENTS_SHOWN = 300;

/** The results of one trial's tools. */
export class CannedResults {
  /** Why the trial fails, once a call has had no result. */
  missing: string | undefined;
  readonly #results: readonly CannedResult[];
  readonly #onMissing: () => void;
  readonly #used = new Set<CannedResult>();

  constructor(results: readonly CannedResult[], onMissing: () => void) {
    this.#results = results;
    this.#onMissing = onMissing;
  }

  readonly find: FindStandIn = ({ tool, args }) => {
    const first = this.#results.find((result) => matches(result, tool, args));
    if (first?.real) return undefined;
    return () => (first ? this.#give(first) : this.#miss(tool, args));
  };

  /** Entries for the same calls take turns, and the last one stays. */
  #give(first: CannedResult): unknown {
    const same = this.#results.filter((other) => !other.real && patternOf(other) === patternOf(first));
    const next = same.find((result) => !this.#used.has(result)) ?? same.at(-1) ?? first;
    this.#used.add(next);
    if (next.fails !== undefined) throw new ToolFailure(next.fails);
    if (next.throws !== undefined) throw new Error(next.throws);
    return structuredClone(next.result);
  }

  #miss(tool: string, args: Args): never {
    this.missing ??= `The case has no result for ${tool}(${outputText(args).slice(0, MAX_ARGUMENTS_SHOWN)}), so it was not run.`;
    this.#onMissing();
    throw new Error(this.missing);
  }
}

function matches({ tool, args = {}, isExact }: CannedResult, called: string, calledWith: Args): boolean {
  if (isExact) return tool === called && canonicalJson(args) === canonicalJson(calledWith);
  return matchesGlob(tool, called) && holds(calledWith, args);
}

function patternOf({ tool, args = {}, isExact = false }: CannedResult): string {
  return canonicalJson([tool, args, isExact]);
}

const trial = new AsyncLocalStorage<{ readonly canned: CannedResults | undefined }>();
let cannedTrials = 0;

const findInTrial: FindStandIn = (call) => {
  const current = trial.getStore();
  if (current || cannedTrials === 0) return current?.canned?.find(call);
  // A queue or a pool that was made before the trial loses track of it. The call may still be that trial's.
  return () => {
    throw new UsageError(
      `${call.tool} was not run: eval can't tell which trial called it. Build the agent inside the eval function.`,
    );
  };
};

/** Runs a trial. Every call that a host lets through inside it gets its result from `canned`, if that is given. */
export async function withResults<Result>(
  canned: CannedResults | undefined,
  run: () => Promise<Result>,
): Promise<Result> {
  if (canned) setStandIns(findInTrial);
  cannedTrials += Number(canned !== undefined);
  try {
    return await trial.run({ canned }, run);
  } finally {
    cannedTrials -= Number(canned !== undefined);
  }
}
