import type { Tables } from "../../engine/local-memory.ts";
import { Replay } from "../../engine/replay.ts";
import { Rulebook } from "../../engine/rulebook.ts";
import type { Context } from "../../expressions/expression.ts";
import { compiled, type Policy } from "../../policy/policy.ts";
import type { AuditedConversation, PlacedRecording } from "../findings.ts";
import type { Moment, Recording } from "../recording.ts";
import { Tally } from "../tally.ts";
import { blindSpots, gapsOf, NO_ANSWERS } from "./blind-spots.ts";
import { CaseFile } from "./case-file.ts";
import { InTimeOrder } from "./in-time-order.ts";
import { playEvents } from "./play-events.ts";
import { type LogSetting, playLog } from "./play-log.ts";

/** Plays each recording under as much of the policy as that recording can show. */
export class Auditor {
  readonly tally: Tally;
  readonly #policy: Policy;
  readonly #context: Context | undefined;
  readonly #onAudited: (conversation: AuditedConversation) => void;
  readonly #settings = new Map<string, LogSetting>();
  readonly #shared: Tables = new Map();
  readonly #queue: InTimeOrder | undefined;
  #sawAnswer = false;

  constructor(policy: Policy, context: Context | undefined, onAudited: (conversation: AuditedConversation) => void) {
    const { rules } = compiled(policy);
    this.#policy = policy;
    this.#context = context && { ...context };
    this.#onAudited = onAudited;
    this.tally = new Tally(compiled(policy));
    if (rules.some((rule) => rule.kind === "limit" && rule.spec.scope === "shared")) this.#queue = new InTimeOrder();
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
      // A terminal call is held to these too, so one may have been broken with no answer given.
      if (!this.tally.wasBroken(id)) this.tally.notChecked.set(id, { reason: NO_ANSWERS, conversations });
    }
  }

  close(): void {
    this.#queue?.close();
  }

  *#play(placed: PlacedRecording): Generator<Moment> {
    const { events, log } = placed.recording;
    const setting = this.#settingFor(placed.recording);
    const replay = new Replay(setting.book, { context: this.#context, shared: this.#shared });
    const file = new CaseFile();
    yield* log ? playLog(log, replay, setting, file) : playEvents(events, replay, file);
    const audited = { ...placed, calls: file.calls, findings: file.findings };
    this.#sawAnswer ||= events.some((event) => event.type === "step" && event.calls.length === 0);
    for (const [id, reason] of setting.skipped) this.tally.skip(id, reason);
    this.tally.add(audited);
    this.#onAudited(audited);
  }

  #settingFor(recording: Recording): LogSetting {
    const { log } = recording;
    const gaps = gapsOf(recording, this.#context !== undefined);
    const key = `${gaps} ${log?.trial}`;
    let setting = this.#settings.get(key);
    if (!setting) {
      const skipped = blindSpots(compiled(this.#policy), gaps);
      // The built-in defaults applied to a live run, so its replay needs them.
      const options = { skip: [...skipped.keys()], defaults: log !== undefined, turnless: log?.turnless };
      const enforcing = new Rulebook(this.#policy, options);
      const book = log?.trial ? new Rulebook(this.#policy, { ...options, trial: true }) : enforcing;
      setting = { book, enforcing, skipped, context: this.#context };
      this.#settings.set(key, setting);
    }
    return setting;
  }
}
