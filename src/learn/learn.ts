import { deserialize, serialize } from "node:v8";
import type { AuditError, PlacedRecording } from "../audit/findings.ts";
import { UsageError } from "../errors.ts";
import { openSources, type TraceSource } from "../traces/input/open-sources.ts";
import { readRecordings } from "../traces/input/read-recordings.ts";
import { LabelQuery } from "../traces/labels.ts";
import { ScratchFile } from "../traces/scratch-file.ts";
import { callsThatRan } from "./conversation-calls.ts";
import { limits } from "./limits.ts";
import { origins } from "./origins.ts";
import { keyedPrerequisites, plainPrerequisites, writesOf } from "./prerequisites.ts";
import { Survey } from "./survey.ts";
import { chooseRules, type Tried, tryCandidates } from "./try-candidates.ts";

export interface Learned {
  readonly conversations: number;
  readonly calls: number;
  readonly rules: readonly Tried[];
  /** The tools that may change something and got no rule, each with the number of conversations that call it. */
  readonly uncovered: readonly (readonly [string, number])[];
  readonly errors: readonly AuditError[];
  /** Why nothing could be learned, if that is so. */
  readonly problem: string | undefined;
}

const LENGTH_BYTES = 4;

/**
 * Finds the rules that recorded runs support. One pass over them suggests rules, and a second, from disk, tries those
 * with the engine. `only` is a test of each conversation's label, such as `reward=1`.
 */
export async function learn(sources: readonly TraceSource[], only?: string): Promise<Learned> {
  const query = only === undefined ? undefined : new LabelQuery(only);
  if (query?.isTest === false) throw new UsageError(`--only takes a test of a label, such as ${query.name}=1.`);
  const survey = new Survey();
  const kept = new ScratchFile();
  const errors: AuditError[] = [];
  let [read, conversations, calls] = [0, 0, 0];
  try {
    for (const source of await openSources(sources)) {
      const file = source.name;
      await readRecordings(source, {
        recording(whole, index, line) {
          read++;
          if (query && query.valueIn(whole.labels) !== true) return;
          const recording = callsThatRan(whole);
          conversations++;
          for (const event of recording.events) if (event.type === "step") calls += event.calls.length;
          survey.add(recording);
          keep({ file, index, line, recording }, kept);
        },
        error: (message, line) => errors.push({ file, line: line ?? null, message }),
      });
    }
    const { tools } = survey;
    const keyed = keyedPrerequisites(tools);
    const candidates = [...keyed, ...plainPrerequisites(tools, keyed), ...limits(tools), ...origins(tools)];
    const rules = chooseRules(tryCandidates(candidates, () => keptIn(kept)));
    const uncovered = writesOf(tools).flatMap(([tool, use]) =>
      rules.some((rule) => rule.tools.includes(tool)) ? [] : [[tool, use.conversations] as const],
    );
    return { conversations, calls, rules, uncovered, errors, problem: problemOf(read, conversations, calls, query) };
  } finally {
    kept.close();
  }
}

function problemOf(
  read: number,
  conversations: number,
  calls: number,
  query: LabelQuery | undefined,
): string | undefined {
  if (read === 0) return "There is no conversation to learn from.";
  if (conversations === 0) return query?.complaint ?? `No conversation has ${query?.written}.`;
  return calls === 0 ? "No tool call was found. Check that the recordings include the agent's calls." : undefined;
}

function keep(placed: PlacedRecording, file: ScratchFile): void {
  // Unlike JSON, this keeps the links from results to their calls.
  const bytes = serialize(placed);
  const length = Buffer.allocUnsafe(LENGTH_BYTES);
  length.writeUInt32LE(bytes.length);
  file.append(length);
  file.append(bytes);
}

function* keptIn(file: ScratchFile): Iterable<PlacedRecording> {
  for (let at = 0; at < file.size; ) {
    const start = at + LENGTH_BYTES;
    at = start + file.read(at, start).readUInt32LE();
    yield deserialize(file.read(start, at));
  }
}
