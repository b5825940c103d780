import { endingOf } from "../audit/replay/replay-findings.ts";
import { wordsOf } from "../check/tool-effect.ts";
import { classify } from "../engine/ending.ts";
import { RuleIndex } from "../engine/rule-index.ts";
import { isRecord } from "../json.ts";
import { compilePolicy } from "../policy/compile-policy.ts";
import type { FinishedCall } from "../rules/prior.ts";
import type { RecordedCall } from "../traces/recorded-events.ts";
import type { Recording } from "../traces/recording.ts";

/** Where in an earlier success a key stood: `args.NAME`, `result.NAME`, `text`, or `inside` for somewhere in its text. */
export type Place = string;

/** What the conversations show of one argument that names an entity. All counts are of conversations. */
export interface KeyUse {
  /** Every call of the tool had it. */
  conversations: number;
  /** By earlier tool and place: every call's key had been there. */
  readonly sources: Map<string, Map<Place, number>>;
  isList: boolean;
}

export interface ToolUse {
  conversations: number;
  /** Those in which it succeeded. A name that a model made up has none. */
  successes: number;
  /** By a number of calls, how many conversations made that many. */
  readonly counts: Map<number, number>;
  readonly keys: Map<string, KeyUse>;
  /** By tool: it had succeeded before every call. */
  readonly earlier: Map<string, number>;
}

// Names come from a model, and may hold anything. Only plain ones can go into a policy, and only so many.
const TOOL_NAME = /^[\w./:-]{1,128}$/;
const FIELD_NAME = /^[A-Za-z_]\w{0,63}$/;
const MAX_TOOLS = 2000;
const MAX_KEYS = 20;
const MAX_KEY_LENGTH = 1000;
const MAX_TEXTS = 50;
const KEY_WORDS =
  /^(?:id|uuid|key|number|no|code|ref|reference|sku|slug|path|file|filename|url|uri|email|account|iban|recipient|to|username|symbol|ticker)s?$/;

/** Counts, one conversation at a time, what came before each call. It keeps no value. */
export class Survey {
  readonly tools: Map<string, ToolUse> = new Map();
  readonly #noRules = new RuleIndex(compilePolicy({ version: 1 }));

  add({ events }: Recording): void {
    const earlier = new EarlierSuccesses();
    const seen = new Map<string, Seen>();
    for (const event of events) {
      if (event.type === "step") for (const call of event.calls) this.#see(call, earlier, seen);
      if (event.type !== "result" || !seen.has(event.call.tool)) continue;
      const { tool, args, result } = event.call;
      const call = { tool, args, annotations: {}, context: {}, now: new Date(0), step: 0, serial: 0 };
      const { outcome, prior } = classify(this.#noRules, call, endingOf(result), 0);
      if (outcome === "succeeded" && prior) earlier.add(prior);
    }
    for (const [tool, inConversation] of seen) this.#count(tool, inConversation, earlier.texts.has(tool));
  }

  #see({ tool, args }: RecordedCall, earlier: EarlierSuccesses, seen: Map<string, Seen>): void {
    if (!TOOL_NAME.test(tool)) return;
    const keys = new Map(
      keysOf(args).map(([name, values]) => [
        name,
        { sources: earlier.sourcesOf(values), isList: Array.isArray(args[name]) },
      ]),
    );
    const before = seen.get(tool);
    if (!before) {
      seen.set(tool, { calls: 1, keys, earlier: new Set(earlier.texts.keys()) });
      return;
    }
    before.calls++;
    for (const [name, known] of before.keys) {
      const key = keys.get(name);
      if (key)
        before.keys.set(name, {
          sources: known.sources.filter((source) => key.sources.includes(source)),
          isList: known.isList || key.isList,
        });
      else before.keys.delete(name);
    }
  }

  #count(tool: string, { calls, keys, earlier }: Seen, hasSucceeded: boolean): void {
    if (this.tools.size >= MAX_TOOLS && !this.tools.has(tool)) return;
    const use = entry(this.tools, tool, () => ({
      conversations: 0,
      successes: 0,
      counts: new Map(),
      keys: new Map(),
      earlier: new Map(),
    }));
    use.conversations++;
    if (hasSucceeded) use.successes++;
    increase(use.counts, calls);
    for (const other of earlier)
      if (use.earlier.size < MAX_TOOLS || use.earlier.has(other)) increase(use.earlier, other);
    for (const [name, { sources, isList }] of keys) {
      if (use.keys.size >= MAX_KEYS && !use.keys.has(name)) continue;
      const key = entry(use.keys, name, () => ({ conversations: 0, sources: new Map(), isList: false }));
      key.conversations++;
      key.isList ||= isList;
      for (const source of sources) {
        const [other = "", place = ""] = source.split(" ");
        const places = entry(key.sources, other, () => new Map());
        if (places.size < MAX_KEYS || places.has(place)) increase(places, place);
      }
    }
  }
}

/** What held of every call of one tool in one conversation. A source is a tool and a place, with a space between. */
interface Seen {
  calls: number;
  readonly keys: Map<string, { readonly sources: readonly string[]; readonly isList: boolean }>;
  readonly earlier: ReadonlySet<string>;
}

class EarlierSuccesses {
  /** The latest outputs of each tool. */
  readonly texts = new Map<string, string[]>();
  readonly #sources = new Map<string, Set<string>>();

  add({ tool, args, text, result }: FinishedCall): void {
    const texts = entry(this.texts, tool, () => []);
    if (texts.push(text) > MAX_TEXTS) texts.shift();
    const note = (place: Place, values: readonly string[]): void => {
      for (const value of values) entry(this.#sources, value, () => new Set()).add(`${tool} ${place}`);
    };
    for (const [name, values] of keysOf(args)) note(`args.${name}`, values);
    if (isRecord(result)) for (const [name, values] of keysOf(result)) note(`result.${name}`, values);
    else note("text", valuesOf(text));
  }

  /** Where all of these values have been. */
  sourcesOf(values: readonly string[]): string[] {
    const exact = [...(this.#sources.get(values[0] ?? "") ?? [])].filter((source) =>
      values.every((value) => this.#sources.get(value)?.has(source)),
    );
    // A short value is inside any text by chance.
    const isInside = (texts: string[]): boolean =>
      values.every((value) => value.length > 2 && texts.some((text) => text.includes(value)));
    return [...exact, ...[...this.texts].flatMap(([tool, texts]) => (isInside(texts) ? `${tool} inside` : []))];
  }
}

/** The fields whose names say that they name an entity, each with its values. */
function keysOf(fields: Readonly<Record<string, unknown>>): [string, string[]][] {
  return Object.entries(fields).flatMap(([name, value]): [string, string[]][] => {
    const values =
      FIELD_NAME.test(name) && KEY_WORDS.test(wordsOf(name.replace(/IDs$/, "Ids")).at(-1) ?? "") ? valuesOf(value) : [];
    return values.length > 0 ? [[name, values]] : [];
  });
}

function valuesOf(value: unknown): string[] {
  const items: unknown[] = Array.isArray(value) ? value : [value];
  const isKey = (item: unknown): boolean =>
    typeof item === "number" || (typeof item === "string" && item !== "" && item.length <= MAX_KEY_LENGTH);
  return items.every(isKey) ? items.map(String) : [];
}

function entry<Key, Value>(map: Map<Key, Value>, key: Key, create: () => NoInfer<Value>): Value {
  const value = map.get(key) ?? create();
  map.set(key, value);
  return value;
}

function increase<Key>(counts: Map<Key, number>, key: Key): void {
  counts.set(key, (counts.get(key) ?? 0) + 1);
}
