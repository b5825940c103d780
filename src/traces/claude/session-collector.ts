import { isRecord } from "../../json.ts";
import type { Fields } from "../formats/message-format.ts";
import { Groups } from "../input/groups.ts";
import type { RecordedCall, RecordedEvent, StepEvent } from "../recorded-events.ts";
import type { Recording } from "../recording.ts";
import { nameOf } from "../transcript.ts";
import { UnreadableError } from "../unreadable-error.ts";
import { type Entry, readEntry } from "./entry.ts";

/** Lines that may come before any message. Each version adds kinds of its own, which are known by their company. */
const OPENING_TYPES =
  /^(?:summary|file-history-\w+|queue-operation|api-request-\w+|permission-mode|custom-title|last-prompt)$/;

/** A session can last for days, and holds whole files and pictures. */
const MAX_SESSION_MB = 256;

/** Gathers the lines of Claude Code's transcripts into sessions, each with its subagents. */
export class SessionCollector {
  /** Some line was Claude Code's. A session in which nothing was said is no error. */
  isTranscript = false;
  readonly #entries = new Groups<Entry>();

  /** Whether a line is one of a transcript. */
  takes(line: Fields): boolean {
    const { type } = line;
    if (typeof type !== "string" || line.role !== undefined || line.messages !== undefined) return false;
    const hasSession = sessionOf(line) !== undefined;
    if (isMessageLine(line)) return hasSession || this.isTranscript;
    if (hasSession && (this.isTranscript || ("uuid" in line && ("parentUuid" in line || "subtype" in line))))
      return true;
    return OPENING_TYPES.test(type);
  }

  add(line: Fields): undefined {
    this.isTranscript = true;
    if (!isMessageLine(line) && line.subtype !== "init") {
      // Skipping a message of a kind not known here would pass its session as clean.
      if ("uuid" in line && isRecord(line.message) && "content" in line.message)
        throw new UnreadableError(`unknown kind of transcript line ${JSON.stringify(line.type)}`);
      return;
    }
    const entry = readEntry(line);
    if (entry) this.#entries.add(sessionOf(line) ?? "", entry, JSON.stringify(entry).length);
  }

  /** Each session is built on demand, so that one which is too large costs only itself. */
  *conversations(): Iterable<() => Recording> {
    for (const label of this.#entries.keys()) {
      yield () => {
        const entries = this.#entries.read([label], MAX_SESSION_MB * 2 ** 20)?.[0];
        if (!entries) throw new UnreadableError(`${label} is over the limit of ${MAX_SESSION_MB} MB for one session`);
        return { label, events: eventsOf(inOrder(entries)) };
      };
    }
  }

  close(): void {
    this.#entries.close();
  }
}

function sessionOf(line: Fields): string | undefined {
  return nameOf(line.sessionId ?? line.session_id);
}

function isMessageLine({ type, message }: Fields): boolean {
  return (type === "user" || type === "assistant") && isRecord(message);
}

/** Each line once, since a resumed session repeats some. Subagents' lines go among the others by their time. */
function inOrder(all: readonly Entry[]): Entry[] {
  const seen = new Set<string>();
  const entries = all.filter(({ uuid }) => uuid === undefined || (!seen.has(uuid) && seen.add(uuid)));
  if (entries.some(({ at }) => at === undefined)) return entries;
  let latest = 0;
  const timed = entries.map((entry) => {
    // The main agent's lines keep their order, whatever the clock did.
    if (!entry.isSubagent) latest = Math.max(latest, entry.at ?? 0);
    return { entry, at: entry.isSubagent ? (entry.at ?? 0) : latest };
  });
  return timed.sort((a, b) => a.at - b.at).map(({ entry }) => entry);
}

/** A response is written one block a line, and a call may finish before the response does. */
function eventsOf(entries: readonly Entry[]): RecordedEvent[] {
  const events: RecordedEvent[] = [];
  const steps = new Map<string | undefined, StepEvent>();
  const calls = new Map<string | undefined, RecordedCall>();
  const unread = new Set<StepEvent>();
  let latest: StepEvent | undefined;
  for (const entry of entries) {
    const { at } = entry;
    if (entry.type === "user") events.push({ type: "user", text: entry.text, at });
    else if (entry.type === "feedback") latest && unread.add(latest);
    else if (entry.type === "response") {
      let step = entry.id === undefined ? undefined : steps.get(entry.id);
      if (!step) {
        step = { type: "step", text: "", calls: [], stop: "done", at };
        events.push(step);
        steps.set(entry.id, step);
      }
      step.text = [step.text, entry.text].filter(Boolean).join("\n");
      step.stop = entry.stop;
      for (const call of entry.calls) {
        if (call.id !== undefined && step.calls.some(({ id }) => id === call.id)) continue;
        step.calls.push(call);
        if (call.result) events.push({ type: "result", call, at });
        else calls.set(call.id, call);
      }
      if (entry.isSubagent) unread.add(step);
      else latest = step;
    } else {
      for (const { id, read, response } of entry.results) {
        const call = calls.get(id);
        if (!call || call.result) continue;
        call.result = call.tool.startsWith("mcp__") ? read : (response ?? read);
        events.push({ type: "result", call, at });
      }
    }
  }
  return events.filter(
    (event) => event.type !== "step" || event.calls.length > 0 || (event.text !== "" && !unread.has(event)),
  );
}
