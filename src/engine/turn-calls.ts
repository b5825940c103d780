import type { EndedCall } from "../rules/call.ts";
import { type Memory, table } from "../rules/memory.ts";
import type { TurnCall } from "../turn-call.ts";

/** What became of one call of a step. */
export interface CallReport {
  readonly tool: string;
  /** Empty unless it was refused. */
  readonly refusedBy: readonly string[];
  /** Its last run. Absent if it never ran. */
  readonly ended: EndedCall | undefined;
  /** The host's id for it. */
  readonly ref?: string | undefined;
  /** Its arguments or their JSON, by which a call that never ran can be told for a named one. */
  readonly args?: EndedCall["call"]["args"] | string | undefined;
}

/** The turn's calls. Full pages are stored apart, so that a step's cost does not grow with its turn. */
export interface CallLog {
  readonly pages: number;
  readonly rest: readonly TurnCall[];
}

const PAGE_SIZE = 10;
/** Older pages are written over. */
const MAX_PAGES = 20;
/** A name that no tool has comes from the model, and may be any length. */
const MAX_NAME_LENGTH = 128;
const NO_CALLS: CallLog = { pages: 0, rest: [] };
const pagesOfCalls = table<readonly TurnCall[]>("calls", "permits", "turn");

export function statusOf({ ended }: CallReport): TurnCall["status"] {
  return !ended || ended.outcome === "withdrawn" ? "refused" : ended.outcome;
}

export function logCalls(
  memory: Memory,
  log: CallLog | undefined,
  reports: readonly CallReport[],
  thinkTool: string | undefined,
): CallLog {
  let { pages, rest } = log ?? NO_CALLS;
  for (const report of reports) {
    const { tool, ref, refusedBy } = report;
    if (tool === thinkTool) continue;
    const call: { -readonly [Key in keyof TurnCall]: TurnCall[Key] } = {
      tool: tool.slice(0, MAX_NAME_LENGTH),
      status: statusOf(report),
    };
    if (ref !== undefined) call.id = ref;
    if (call.status === "refused") call.rules = [...refusedBy];
    rest = [...rest, call];
    if (rest.length < PAGE_SIZE) continue;
    memory.set(pagesOfCalls, String(pages++ % MAX_PAGES), rest);
    rest = [];
  }
  return { pages, rest };
}

/** The calls of the steps that have ended, in order. Of a very long turn, the latest 200 or so. */
export function listCalls(memory: Memory, { pages, rest }: CallLog = NO_CALLS): TurnCall[] {
  const calls: TurnCall[] = [];
  for (let page = Math.max(0, pages - MAX_PAGES); page < pages; page++)
    calls.push(...(memory.get(pagesOfCalls, String(page % MAX_PAGES)) ?? []));
  return [...calls, ...rest].map((call) => ({ ...call }));
}
