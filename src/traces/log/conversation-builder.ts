import { covers } from "../../expressions/context-reads.ts";
import { canonicalJson } from "../../json.ts";
import type { Moment, RecordedCall, RecordedEvent, RecordedResult, StepEvent } from "../recorded-events.ts";
import type { Recording } from "../recording.ts";
import type { Line, LineOf } from "./log-line.ts";
import type { LogEntry } from "./logged-conversation.ts";

/** Refusals that come from the state of the host or the store, which no policy changes and no log can redo. */
const HOST_REASONS = new Set(["call.unknown", "call.declined", "call.replayed", "call.tooMany", "store.unavailable"]);

interface CallSoFar {
  readonly call: RecordedCall;
  judged: LineOf<"call">;
  hasEnded: boolean;
}

interface StepSoFar {
  readonly event: StepEvent;
  /** By position and attempt. */
  readonly calls: Map<string, CallSoFar>;
  /** The entry after which the step is over. */
  last: LogEntry | undefined;
}

/** Rebuilds one conversation from its lines. A call may be judged several times: asked about, approved, changed. */
export class ConversationBuilder {
  readonly #events: RecordedEvent[] = [];
  readonly #entries: LogEntry[] = [];
  readonly #steps: StepSoFar[] = [];
  readonly #stepsById = new Map<string, StepSoFar>();
  #first: Line | undefined;
  #redacted = false;
  #contextPaths: string[][] | undefined;

  add(line: Line, moment: Moment): void {
    this.#first ??= line;
    this.#redacted ||= line.redacted === true;
    if ("contextPaths" in line && line.contextPaths) this.#narrowContext(line.contextPaths);
    if (line.type === "call") this.#addCall(line, moment);
    else if (line.type === "result") this.#addResult(line, moment);
    else if (line.type === "select") this.#entries.push({ type: "select", picked: line.picked, moment });
    else if (line.type === "message") {
      const turn = this.#events.findLast((event) => event.type === "user");
      if (turn) turn.text += `${turn.text && "\n"}${line.text}`;
      this.#entries.push({ type: "message", line, moment });
    } else if (line.type === "turn") {
      this.#events.push({ type: "user", text: "", at: line.at });
      this.#entries.push({ type: "turn", moment });
    } else if (line.type === "answer") {
      const stop = line.malformed ? "malformed" : line.truncated ? "length" : line.stopped ? "filter" : "done";
      const step: StepEvent = { type: "step", text: line.text, calls: [], stop, at: line.at };
      this.#events.push(step);
      this.#entries.push({ type: "answer", line, step, moment });
    }
  }

  finish(label: string): Recording {
    const closings = new Map(this.#steps.map((step) => [step.last, step]));
    const entries = this.#entries.flatMap((entry, index): LogEntry[] => {
      const step = closings.get(entry);
      // A step with a call that waits, or never came back, stays open until the conversation goes on.
      const moment = step && (isUnfinished(step) ? this.#entries[index + 1]?.moment : entry.moment);
      return step && moment ? [entry, { type: "close", step: step.event, moment }] : [entry];
    });
    const { type, turn = 0, mode, turnless = false } = this.#first ?? {};
    const startsMidway = type === "result" || turn > (type === "turn" ? 1 : 0);
    const log = {
      entries,
      trial: mode === "warn",
      turnless,
      startsMidway,
      redacted: this.#redacted,
      contextPaths: this.#contextPaths,
    };
    return { label, events: this.#events, log };
  }

  /** The policy may have been edited while the conversation went on. */
  #narrowContext(paths: string[][]): void {
    const known = this.#contextPaths ?? paths;
    const isIn = (list: string[][]) => (path: string[]) => list.some((other) => covers(other, path));
    const kept = known.filter(isIn(paths));
    this.#contextPaths = [...kept, ...paths.filter((path) => isIn(known)(path) && !isIn(kept)(path))];
  }

  #addCall(line: LineOf<"call">, moment: Moment): void {
    const step = this.#stepFor(line);
    const known = step.calls.get(keyOf(line));
    const call = known?.call ?? { id: undefined, tool: line.tool, args: line.args, result: undefined };
    const byHost = [...line.rules, ...line.warnings].some((id) => HOST_REASONS.has(id)) || isDecline(line, known);
    if (!known) step.event.calls.push(call);
    step.calls.set(keyOf(line), { call, judged: line, hasEnded: false });
    Object.assign(call, { tool: line.tool, args: line.args, stopped: line.verdict !== "allow" });
    const entry: LogEntry = { type: "call", line, step: step.event, call, byHost, moment };
    this.#entries.push(entry);
    step.last = entry;
  }

  /** A replayed checkpoint presents a step's id again, long after that step was over. */
  #stepFor(line: LineOf<"call">): StepSoFar {
    const known = this.#stepsById.get(line.step);
    const before = known?.calls.get(keyOf(line));
    const isLatest = known?.event === this.#events.at(-1);
    const isOver =
      before?.hasEnded || (!isLatest && (before?.judged.verdict === "refuse" || line.rules.includes("call.replayed")));
    if (known && !isOver) return known;
    const stop = line.truncated ? "length" : "done";
    const event: StepEvent = { type: "step", text: "", calls: [], stop, mending: line.mending, at: line.at };
    const step: StepSoFar = { event, calls: new Map(), last: undefined };
    this.#events.push(event);
    this.#steps.push(step);
    this.#stepsById.set(line.step, step);
    return step;
  }

  #addResult(line: LineOf<"result">, moment: Moment): void {
    const step = this.#stepsById.get(line.step);
    const logged = step?.calls.get(keyOf(line));
    if (!step || !logged) return;
    const entry: LogEntry = { type: "result", line, step: step.event, call: logged.call, moment };
    this.#entries.push(entry);
    // A result for a call that was given up as unknown comes after its step.
    if (!logged.hasEnded) step.last = entry;
    logged.hasEnded = line.outcome !== "withdrawn";
    logged.call.stopped = line.outcome === "withdrawn";
    logged.call.result = resultOf(line);
  }
}

function isUnfinished({ calls }: StepSoFar): boolean {
  return [...calls.values()].some(
    ({ judged, call, hasEnded }) => judged.verdict === "ask" || !(hasEnded || call.stopped),
  );
}

function keyOf({ position, attempt }: { readonly position: number; readonly attempt: number }): string {
  return `${position}.${attempt}`;
}

/** The host gave up on a call that was waiting, with no person's answer. */
function isDecline(line: LineOf<"call">, known: CallSoFar | undefined): boolean {
  if (known?.judged.verdict !== "ask" || line.verdict !== "refuse" || line.approved !== undefined) return false;
  return line.tool === known.judged.tool && canonicalJson(line.args) === canonicalJson(known.judged.args);
}

function resultOf({ outcome, text, structured, threw, isError }: LineOf<"result">): RecordedResult | undefined {
  if (outcome === "withdrawn" || (outcome === "unknown" && text === undefined)) return undefined;
  const status = outcome === "failed" ? outcome : threw ? "threw" : isError ? "error" : "returned";
  return { status, text: text ?? "", structured };
}
