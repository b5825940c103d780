import type { Tables } from "../../engine/local-memory.ts";
import { Replay } from "../../engine/replay.ts";
import { UsageError } from "../../errors.ts";
import { parseTimestamp } from "../../expressions/timestamps.ts";
import { compiled, type Policy } from "../../policy/policy.ts";
import type { Moment } from "../../traces/recorded-events.ts";
import type { Recording } from "../../traces/recording.ts";
import type { AuditedConversation, PlacedRecording } from "../findings.ts";
import { Tally } from "../tally.ts";
import { blindSpots, NO_ANSWERS } from "./blind-spots.ts";
import { type CheckedPolicy, checkedPoliciesOf } from "./checked-policy.ts";
import { markGuardedRun } from "./guarded-run.ts";
import { InTimeOrder } from "./in-time-order.ts";
import { playEvents } from "./play-events.ts";
import { playLog } from "./play-log.ts";
import { ReplayFindings } from "./replay-findings.ts";

export interface AuditorOptions {
  /** The application's values, for rules that read `context`. They override those in a decision log. */
  readonly context?: Readonly<Record<string, unknown>> | undefined;
  /** When the recordings that have no timestamps were made, for rules that read `now`. */
  readonly now?: Date | string | undefined;
  /** A label or score of each conversation to count by, such as `reward`, or a test of one, such as `reward>=0.5`. */
  readonly by?: string | undefined;
}

/** Plays each recording under as much of the policy as that recording can show. */
export class Auditor {
  readonly tally: Tally;
  readonly #policy: Policy;
  readonly #onAudited: (conversation: AuditedConversation) => void;
  readonly #checkedFor: (recording: Recording) => CheckedPolicy;
  readonly #shared: Tables = new Map();
  readonly #queue: InTimeOrder | undefined;
  #sawAnswer = false;

  constructor(
    policy: Policy,
    { context, now, by }: AuditorOptions,
    onAudited: (conversation: AuditedConversation) => void,
  ) {
    const { rules } = compiled(policy);
    this.#policy = policy;
    this.#checkedFor = checkedPoliciesOf(
      policy,
      context && { ...context },
      now === undefined ? undefined : timeOfOption(now),
    );
    this.#onAudited = onAudited;
    this.tally = new Tally(compiled(policy), by);
    if (rules.some((rule) => rule.isShared)) this.#queue = new InTimeOrder();
  }

  add(placed: PlacedRecording): void {
    if (this.#queue) this.#queue.add(placed);
    else for (const _ of this.#play(placed));
  }

  end(): void {
    this.#queue?.playAll((placed) => this.#play(placed));
    if (this.#sawAnswer || this.tally.conversations === 0) return;
    const { conversations } = this.tally;
    for (const id of blindSpots(compiled(this.#policy), ["answers"]).keys()) {
      this.tally.notChecked.set(id, { reason: NO_ANSWERS, conversations });
    }
  }

  close(): void {
    this.#queue?.close();
  }

  *#play({ file, index, line, recording: read }: PlacedRecording): Generator<Moment> {
    const marked = read.log ? read.events : markGuardedRun(read.events, compiled(this.#policy).readOnly);
    const recording = marked === read.events ? read : { ...read, events: marked };
    const { events, log } = recording;
    const checked = this.#checkedFor(recording);
    const replay = new Replay(checked.ruleIndex, { context: checked.context, shared: this.#shared });
    const found = new ReplayFindings(checked.ruleIndex);
    yield* log ? playLog(log, replay, checked, found) : playEvents(events, replay, checked, found);
    const audited = {
      file,
      index,
      line,
      recording,
      calls: found.calls,
      findings: found.findings,
      resultErrors: found.resultErrors,
      skipped: checked.skipped,
    };
    this.#sawAnswer ||= events.some((event) => event.type === "step" && event.calls.length === 0);
    for (const [id, reason] of checked.skipped) this.tally.skip(id, reason);
    this.tally.add(audited);
    this.#onAudited(audited);
  }
}

function timeOfOption(now: Date | string): number {
  try {
    return parseTimestamp(typeof now === "string" ? now.trim() : now.toISOString()).getTime();
  } catch {
    throw new UsageError(
      `\`now\` is a time such as 2026-05-15T15:00:00Z, or a date, and ${JSON.stringify(now)} is neither.`,
    );
  }
}
