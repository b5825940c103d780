import { markGuardedRun } from "../audit/replay/guarded-run.ts";
import { InputError } from "../documents/problems.ts";
import { parseJsonOrText } from "../json.ts";
import { compiled, type Policy } from "../policy/policy.ts";
import { openSources } from "../traces/input/open-sources.ts";
import { readRecordings } from "../traces/input/read-recordings.ts";
import type { RecordedCall, RecordedEvent } from "../traces/recorded-events.ts";
import type { CannedResult } from "./canned-results.ts";
import { type EvalCase, messagesOf, nameOf, type RecordedResults } from "./cases.ts";

/** A case with what its recordings give: results, and the user's messages if it has none of its own. */
export interface LoadedCase extends EvalCase {
  readonly results?: readonly CannedResult[];
}

/** Reads the recordings that cases name. Throws an `InputError` for one that can't be used. */
export async function loadRecordings(cases: readonly EvalCase[], policy: Policy): Promise<LoadedCase[]> {
  const known = new Map<string, readonly RecordedEvent[]>();
  const loaded: LoadedCase[] = [];
  for (const evalCase of cases) {
    const fail = (message: string): never => {
      throw new InputError([{ path: [`case "${nameOf(evalCase)}": results`], message }]);
    };
    const results: CannedResult[][] = [];
    let input = messagesOf(evalCase);
    for (const entry of evalCase.results ?? []) {
      if (!("recording" in entry)) {
        results.push([entry]);
        continue;
      }
      const key = JSON.stringify([entry.recording, entry.conversation]);
      const events = known.get(key) ?? markGuardedRun(await readConversation(entry, fail), compiled(policy).readOnly);
      known.set(key, events);
      results.push(events.flatMap((event) => (event.type === "step" ? event.calls.flatMap(cannedResult) : [])));
      if (input.length === 0) input = events.flatMap((event) => (event.type === "user" ? event.text : []));
      if (input.length === 0 || input.includes(""))
        fail(`${entry.recording} does not hold the user's messages. Give the case an input.`);
    }
    loaded.push({ ...evalCase, name: nameOf(evalCase), input, results: evalCase.results && results.flat() });
  }
  return loaded;
}

async function readConversation(
  { recording: path, conversation }: RecordedResults,
  fail: (message: string) => never,
): Promise<readonly RecordedEvent[]> {
  const errors: string[] = [];
  let found: readonly RecordedEvent[] | undefined;
  let [all, matching] = [0, 0];
  for (const source of await openSources([path])) {
    await readRecordings(source, {
      recording({ events, label }, index) {
        all++;
        if (conversation !== undefined && conversation !== index && conversation !== label) return;
        matching++;
        found = events;
      },
      error: (message, line) => errors.push(`${source.name}${line === undefined ? "" : `:${line}`}: ${message}`),
    });
  }
  if (errors[0] !== undefined) return fail(errors[0]);
  if (found && matching === 1) return found;
  if (matching > 1)
    return fail(
      `${path} has ${matching} such conversations. Say which in \`conversation\`, by its number or id as audit prints it.`,
    );
  return fail(`${path} has no conversation ${JSON.stringify(conversation ?? 0)}. It has ${all}, numbered from 0.`);
}

function cannedResult({ tool, args, result, stopped }: RecordedCall): CannedResult[] {
  if (!result || stopped) return [];
  const { status, text, structured } = result;
  const call = { tool, args, isExact: true };
  if (status === "failed") return [{ ...call, fails: text }];
  if (status !== "returned") return [{ ...call, throws: text }];
  if (structured !== undefined)
    return [{ ...call, result: { content: [{ type: "text", text }], structuredContent: JSON.parse(structured) } }];
  return [{ ...call, result: /^\s*[[{]/.test(text) ? parseJsonOrText(text) : text }];
}
