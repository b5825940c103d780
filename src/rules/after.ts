import { z } from "zod";
import { digest } from "../digest.ts";
import { durationInWords } from "../expressions/duration.ts";
import { Fault } from "../expressions/expression.ts";
import type { Key } from "../expressions/keys.ts";
import { findUnmet } from "../expressions/unmet.ts";
import { type AfterSpec, AfterTerms } from "./after-terms.ts";
import type { Call, Fix, MemoryView, Objection, PlannedCall } from "./call.ts";
import type { Demands } from "./demands.ts";
import { doubtAbout } from "./doubted.ts";
import { EvidenceTable } from "./evidence.ts";
import type { Evidence, Reader } from "./evidence-terms.ts";
import { fixesFor } from "./fixes.ts";
import { afterMiss } from "./misses.ts";
import { Rule, type RuleBuilder, type RuleHead } from "./rule.ts";
import { Same } from "./same.ts";
import { duration, expression, JUDGED_VARIABLES, same, scope, toolOrOptions, toolPatterns } from "./schemas.ts";
import { variablesFor } from "./variables.ts";
import { anyOf, forKeys, forSame, missingKey } from "./words.ts";

const schema = toolOrOptions(
  "after",
  z.strictObject({
    tool: toolPatterns.describe("The tool whose latest success is the evidence."),
    same: same.optional().describe("The arguments that say which entity both calls are about."),
    where: expression([...JUDGED_VARIABLES, "prior"], "boolean")
      .optional()
      .describe("Must be true of the evidence, `prior`."),
    scope: scope.default("conversation"),
    maxAge: duration.optional().describe("Evidence older than this is void."),
    until: toolPatterns.optional().describe("A call of these tools voids the evidence, unless it fails."),
    consume: z.boolean().default(false).describe("Each admitted call uses up the evidence."),
    earlierTurn: z.boolean().default(false).describe("The evidence must date from an earlier turn."),
    orFailed: z.boolean().default(false).describe("A lookup that failed is evidence too, as of a file that is new."),
  }),
).describe("A prerequisite: this tool must have succeeded in an earlier step.");

export class AfterRule extends Rule {
  static readonly schema = schema;
  readonly kind = "after";
  override readonly demands: Demands;
  private readonly spec: AfterSpec;
  private readonly table: EvidenceTable<AfterTerms>;
  private readonly reader: Reader;

  constructor(head: RuleHead, written: z.output<typeof schema>, builder: RuleBuilder) {
    super(head);
    const { where, scope, maxAge, consume, earlierTurn, orFailed } = written;
    const tool = builder.toolSet(written.tool);
    const until = written.until && builder.toolSet(written.until);
    const same = new Same(written.same);
    const keeps = where && {
      args: where.mayRead("prior", "args"),
      text: where.mayRead("prior", "text") || where.mayRead("prior", "result"),
    };
    // With `where`, the tools after the first are usually writes, which the model must not be told to call.
    const lookups = where ? builder.toolSet(written.tool.slice(0, 1)) : tool;
    this.spec = { tool, lookups, same, where, scope, maxAge, until, consume, earlierTurn, orFailed };
    this.demands = { prerequisite: this.spec };
    if (earlierTurn && scope === "turn") {
      builder.report(
        ["earlierTurn"],
        "Evidence can't date from an earlier turn and from this one. Remove `scope: turn` or `earlierTurn`.",
      );
    }

    // Evidence kept under other terms can't be trusted, so the terms name the tables.
    const sides = [same.own, same.prior].map(
      (side) => side.names ?? (side.expression && (side.expression.fingerprint ?? this.id)),
    );
    const terms = [tool.terms(), sides, scope, until?.terms(), maxAge, consume && this.id, earlierTurn, keeps];
    const id = digest(JSON.stringify(orFailed ? [...terms, "orFailed"] : terms)).slice(0, 12);
    this.table = builder.share(id, () => new EvidenceTable(id, new AfterTerms(this.spec), consume ? this : undefined));
    this.reader = this.table.terms.keepFor(this.id, where);
    this.table.addReader(this.reader);
    this.permissions.push(this.table);
    this.prohibitions.push(...this.table.prohibitions);

    this.prerequisites.push(tool);
    this.companions.push(tool);
    if (scope === "turn" || earlierTurn) this.needs.push("turns");
    if (maxAge !== undefined) this.needs.push("clock");
    this.mentions.push(
      { path: ["tool"], tools: tool },
      { path: ["until"], tools: until },
      { path: ["same"], argumentNames: same.prior.names, of: tool },
      { path: ["where"], expression: where, of: this.tools, priorOf: tool },
      ...same.mentions(this.tools, tool),
    );
  }

  sentence(): string {
    const { same, where, scope, maxAge, until, consume, earlierTurn } = this.spec;
    const recently = maxAge === undefined ? "" : ` within the last ${durationInWords(maxAge)}`;
    return [
      `Before ${anyOf(this.tools)}, call ${this.lookup()}${forSame(same.own, same.prior)}${scope === "turn" ? " in this turn" : ""}${recently}, and wait for its result.`,
      where?.shown && !this.promptMessage && `Go on only if that result (prior) shows: ${where.shown}.`,
      this.spec.orFailed && "It counts even if it finds nothing.",
      consume && "Each result is good for one call.",
      until && `After ${anyOf(until)}, call it again.`,
      earlierTurn && "Then show the user what you found, and wait for their reply.",
    ]
      .filter(Boolean)
      .join(" ");
  }

  override judge(call: Call, view: MemoryView): Objection | undefined {
    const { same } = this.spec;
    const keys = same.own.read(call);
    if (keys instanceof Fault) return missingKey(same.own, keys);
    const lacking: Key[] = [];
    let objection: Objection | undefined;
    for (const key of keys) {
      const evidence = this.table.find(key.text, this.reader, call.now.getTime(), view);
      if (evidence) objection ??= this.weigh(evidence, key, call, view);
      else lacking.push(key);
    }
    if (lacking.length === 0) return objection;
    const stale = lacking.some(({ text }) => this.table.wasVoided(text, view));
    const lack = afterMiss(
      `It needs a ${stale ? "new " : this.spec.orFailed ? "" : "successful "}result from ${this.lookup()}${forKeys(same.own, lacking)} first.`,
      lacking.map(({ text }) => this.table.missOf(text, view)).find(Boolean),
    );
    // The facts are asked for once there is evidence for every key.
    if (objection?.lacks) objection = undefined;
    return {
      ...(this.spec.earlierTurn && { remedy: "ask-user" }),
      ...lack,
      ...objection,
      reason: objection ? `${lack.reason} ${objection.reason}` : lack.reason,
      fix: this.fixes(lacking, view),
    };
  }

  override blocks({ now }: PlannedCall, view: MemoryView): Objection | undefined {
    if (this.table.hasAny(this.reader, now.getTime(), view)) return undefined;
    const reason = `It needs a result from ${this.lookup()} first.${doubtAbout(this.spec.lookups, view)}`;
    return { reason, fix: this.fixes([], view) };
  }

  private lookup(): string {
    return anyOf(this.spec.lookups);
  }

  private fixes(keys: readonly Key[], view: MemoryView): Fix[] {
    const { tool, same } = this.spec;
    const secret = same.own.expression?.mayRead("context");
    return fixesFor(tool, secret ? undefined : same.prior.argumentNames, keys, view);
  }

  private weigh(found: Evidence, key: Key, call: Call, view: MemoryView): Objection | undefined {
    const { where, same, earlierTurn } = this.spec;
    if (where) {
      const evidence = this.table.terms.priorOf(found);
      const variables = variablesFor(where, call, { prior: evidence });
      const holds = where.test(variables);
      if (holds !== true) {
        const unmet = holds === false ? findUnmet(where, variables) : undefined;
        const quoted = unmet || this.isExplained ? this.quoted(unmet) : where.shown;
        const readsArgs = unmet?.needsArgs ?? where.mayRead("args");
        const renewal = readsArgs ? "" : ` A new result from ${this.lookup()} would replace it.`;
        return {
          reason: `The result of ${found.tool}${forKeys(same.own, [key])} does not allow this call.${quoted ? ` It must show: ${quoted}.` : ""}${renewal}`,
          remedy: readsArgs ? "change-arguments" : "refresh",
          evidence,
          ...(unmet && { unmet: unmet.whole }),
          ...(holds instanceof Fault && { error: holds.message, lacks: holds.lacks }),
        };
      }
    }
    if (!earlierTurn || (found.waiting && found.waiting[0] < view.memory.turn)) return undefined;
    return {
      reason: `The user has not yet seen the result of ${found.tool}${forKeys(same.own, [key])}.`,
      remedy: "ask-user",
    };
  }
}
