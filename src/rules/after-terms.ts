import { type Expression, Fault } from "../expressions/expression.ts";
import type { ToolSet } from "../expressions/tool-set.ts";
import type { Call } from "./call.ts";
import type { Prerequisite } from "./demands.ts";
import { type Evidence, type EvidenceTerms, type Kept, type Reader, type Reading, readerOf } from "./evidence-terms.ts";
import { KeptPaths, nameOfPaths, pathsBelow } from "./kept-paths.ts";
import type { Marked } from "./marks.ts";
import type { Scope } from "./memory.ts";
import { FinishedCall } from "./prior.ts";
import { marked, type Same } from "./same.ts";

export interface AfterSpec extends Prerequisite {
  readonly maxAge: number | undefined;
  /** The tools whose latest word stands. */
  readonly lookups: ToolSet;
  readonly orFailed: boolean;
}

const NOTHING: Kept = {};

/** What `after` takes as evidence. Rules with the same terms share one, which keeps what any of them reads. */
export class AfterTerms implements EvidenceTerms {
  readonly tool: ToolSet;
  readonly scope: Scope;
  readonly until: ToolSet | undefined;
  readonly maxAge: number | undefined;
  readonly earlierTurn: boolean;
  readonly isKeyed: boolean;
  readonly keysVary: boolean;
  readonly mustBeSettled: boolean;
  private readonly same: Same;
  private readonly lookups: ToolSet;
  private readonly orFailed: boolean;
  private args: KeptPaths | undefined;
  private result: KeptPaths | undefined;
  private keepsText = false;
  /** The evidence last read. Agents act on what they have just looked up, so this saves most parsing. */
  private recent: { readonly evidence: Evidence; readonly prior: FinishedCall } | undefined;
  /** A success is read when it is settled, revises and grants, one after the other. */
  private latest: { readonly call: Call; readonly prior: FinishedCall; readonly reading: Reading } | undefined;

  constructor({ tool, lookups, same, where, scope, until, maxAge, earlierTurn, orFailed }: AfterSpec) {
    this.tool = tool;
    this.lookups = lookups;
    this.orFailed = orFailed;
    this.same = same;
    this.scope = scope;
    this.until = until;
    this.maxAge = maxAge;
    this.earlierTurn = earlierTurn;
    this.isKeyed = same.own.isKeyed;
    this.keysVary = same.varies;
    this.mustBeSettled = where !== undefined;
  }

  /** From now on, keeps what a rule's `where` reads. */
  keepFor(ruleId: string, where: Expression | undefined): Reader {
    const paths = where && where.source === undefined ? [[]] : pathsBelow(where?.paths ?? [], ["prior"]);
    const [args, result] = [pathsBelow(paths, ["args"]), pathsBelow(paths, ["result"])];
    if (args.length > 0) this.args = withPaths(this.args, args);
    if (result.length > 0) this.result = withPaths(this.result, result);
    this.keepsText ||= pathsBelow(paths, ["text"]).length > 0;
    return readerOf(ruleId, where && nameOfPaths(paths));
  }

  isLookup(call: Call): boolean {
    return this.lookups.has(call.tool) && this.lookups.covers(call) !== false;
  }

  takesFailureOf(call: Call): boolean {
    return this.orFailed && this.lookups.has(call.tool) && this.lookups.covers(call) === true;
  }

  ownKeys(call: Call): Marked {
    return marked(this.same.own.read(call));
  }

  expectedKeys(call: Call): readonly string[] {
    return marked(this.same.priorKeys(call, undefined)) ?? this.ownKeys(call) ?? [];
  }

  read(call: Call, prior: FinishedCall): Reading {
    if (this.latest?.prior === prior && this.latest.call === call) return this.latest.reading;
    const keys = this.same.priorKeys(call, prior);
    let kept: Kept | undefined;
    const reading: Reading = {
      keys: marked(keys) ?? [],
      keptFor: (_, mayKeepWhole) => {
        if (mayKeepWhole) return { whole: prior };
        kept ??= this.keep(prior);
        return kept;
      },
      error: keys instanceof Fault && this.same.prior.expression ? keys.message : undefined,
    };
    this.latest = { call, prior, reading };
    return reading;
  }

  priorOf(evidence: Evidence): FinishedCall {
    if (evidence.whole) return evidence.whole;
    if (this.recent?.evidence !== evidence) {
      const { tool, args = "{}", text = "", structured } = evidence;
      this.recent = { evidence, prior: new FinishedCall(tool, JSON.parse(args), { text, structured }, evidence) };
    }
    return this.recent.prior;
  }

  private keep(prior: FinishedCall): Kept {
    const args = this.args && (this.args.textOf(prior.args) ?? JSON.stringify(prior.args));
    if (!this.result && !this.keepsText) return args === undefined ? NOTHING : { args };
    const trimmed = this.result?.isWhole === false ? this.result.textOf(prior.result) : undefined;
    if (!this.keepsText) return { args, text: trimmed ?? prior.structured ?? prior.text };
    return { args, text: prior.text, structured: this.result && prior.structured && (trimmed ?? prior.structured) };
  }
}

function withPaths(kept: KeptPaths = new KeptPaths(), paths: readonly (readonly string[])[] = []): KeptPaths {
  kept.add(paths);
  return kept;
}
