import { readMendedText, type ShownLookup } from "../../engine/mended-text.ts";
import type { ToolSet } from "../../expressions/tool-set.ts";
import { canonicalJson } from "../../json.ts";
import { isLookupId } from "../../runtime/fold-lookups.ts";
import type { RecordedCall, RecordedEvent, StepEvent } from "../../traces/recorded-events.ts";

/**
 * Marks what toolrail did in the messages or spans of an agent that it guarded: the calls that it refused, and the
 * lookups that it made. Lookups that show only inside a refusal become a step after it.
 */
export function markGuardedRun(
  events: readonly RecordedEvent[],
  readOnly: ToolSet | undefined,
): readonly RecordedEvent[] {
  if (!events.some((event) => event.type === "step" && event.calls.some(isToolrails))) return events;
  const marked: RecordedEvent[] = [];
  let shown: ShownLookup[] = [];
  const addShown = (): void => {
    marked.push(...stepOf(shown, marked.at(-1)?.at));
    shown = [];
  };
  for (const event of events) {
    if (event.type === "step" && event.calls.length > 0) {
      const isShown = (call: RecordedCall): boolean => shown.some((lookup) => isSame(lookup, call));
      // Some tracers keep no call ids, but a lookup's own span is the better record.
      if (event.calls.every((call) => isLookupId(call.id) || (call.id === undefined && isShown(call))))
        event.mending = true;
    }
    if (event.type === "step" && event.mending)
      shown = shown.filter((lookup) => !event.calls.some((call) => isSame(lookup, call)));
    else if (event.type !== "result") addShown();
    marked.push(event);
    for (const call of event.type === "step" ? event.calls : []) {
      if (!isRefused(call)) continue;
      call.stopped = true;
      // Any tool can return such text, so it stands for no call that toolrail could not have made.
      shown.push(
        ...(readMendedText(call.tool, call.result?.text ?? "") ?? []).filter(({ tool }) => readOnly?.has(tool)),
      );
    }
  }
  addShown();
  return marked;
}

function isToolrails(call: RecordedCall): boolean {
  return isRefused(call) || isLookupId(call.id);
}

function isRefused({ tool, result }: RecordedCall): boolean {
  if (!result?.text.startsWith(tool)) return false;
  return /^ was not run[.:] /.test(result.text.slice(tool.length)) || readMendedText(tool, result.text) !== undefined;
}

function isSame(lookup: ShownLookup, call: RecordedCall): boolean {
  return lookup.tool === call.tool && canonicalJson(lookup.args) === canonicalJson(call.args);
}

function stepOf(lookups: readonly ShownLookup[], at: number | undefined): RecordedEvent[] {
  if (lookups.length === 0) return [];
  const calls = lookups.map(({ tool, args, text, isError }): RecordedCall => {
    const result = text === undefined ? undefined : ({ status: isError ? "error" : "returned", text } as const);
    return { id: undefined, tool, args: { ...args }, result };
  });
  const step: StepEvent = { type: "step", text: "", calls, stop: "done", mending: true, at };
  return [step, ...calls.flatMap((call) => (call.result ? { type: "result" as const, call, at } : []))];
}
