import { UsageError } from "../errors.ts";
import { isRecord } from "../json.ts";

export type Label = string | number | boolean;

/** What a recording says about a conversation: scores, rewards and metadata. */
export type Labels = ReadonlyMap<string, Label>;

const MAX_LABEL_LENGTH = 80;
const TEST = /^(.+?)\s*(>=|<=|!=|==?|>|<)\s*(.+)$/;

/** The short plain values of a record, and those one level down, as `reward_info.reward`. */
export function labelsOf(record: Record<string, unknown>): [string, Label][] {
  const labels: [string, Label][] = [];
  for (const name in record) {
    const value = record[name];
    if (isLabel(value)) labels.push([name, value]);
    else if (isRecord(value))
      for (const key in value) if (isLabel(value[key])) labels.push([`${name}.${key}`, value[key]]);
  }
  return labels;
}

function isLabel(value: unknown): value is Label {
  if (typeof value === "string") return value !== "" && value.length <= MAX_LABEL_LENGTH;
  return typeof value === "number" || typeof value === "boolean";
}

/** Of a conversation's several traces, a number is their mean, and any other label the last. */
export function mergeLabels(all: readonly (readonly [string, Label])[]): Labels {
  const merged = new Map<string, Label>();
  const counts = new Map<string, number>();
  for (const [name, value] of all) {
    const [mean, count] = [merged.get(name), (counts.get(name) ?? 0) + 1];
    merged.set(name, typeof value === "number" && typeof mean === "number" ? mean + (value - mean) / count : value);
    counts.set(name, count);
  }
  return merged;
}

/** A label's name, such as `reward`, or a test of it, such as `reward>=0.5`. */
export class LabelQuery {
  readonly written: string;
  readonly name: string;
  readonly isTest: boolean;
  readonly #operator: string | undefined;
  readonly #operand: string;
  readonly #namesSeen = new Set<string>();
  #wasFound = false;

  constructor(written: string) {
    const [, name = written.trim(), operator, operand = ""] = TEST.exec(written.trim()) ?? [];
    if (name === "" || /[<>=]/.test(name) || (/[<>]/.test(operator ?? "") && Number.isNaN(Number(operand)))) {
      throw new UsageError(
        `Expected a label, or a test of one such as reward=1 or "score>=0.8", and got ${JSON.stringify(written)}.`,
      );
    }
    [this.written, this.name, this.#operator, this.#operand] = [written, name, operator, operand];
    this.isTest = operator !== undefined;
  }

  /** The label or the test's result. Undefined if the conversation has no such label. */
  valueIn(labels: Labels | undefined): Label | undefined {
    const value =
      labels && (labels.get(this.name) ?? [...labels].find(([name]) => name.endsWith(`.${this.name}`))?.[1]);
    if (value !== undefined) this.#wasFound = true;
    else if (labels && this.#namesSeen.size < 30) for (const name of labels.keys()) this.#namesSeen.add(name);
    return value === undefined || !this.isTest ? value : this.#holdsOf(value);
  }

  /** What to tell the user, if no conversation so far has had the label. */
  get complaint(): string | undefined {
    if (this.#wasFound) return undefined;
    const others = [...this.#namesSeen].slice(0, 30).map((name) => name.slice(0, MAX_LABEL_LENGTH));
    return `No conversation has the label ${this.name}.${others.length > 0 ? ` They have ${others.join(", ")}.` : ""}`;
  }

  #holdsOf(value: Label): boolean {
    const difference = Number(value) - Number(this.#operand);
    if (this.#operator === ">=") return difference >= 0;
    if (this.#operator === "<=") return difference <= 0;
    if (this.#operator === ">") return difference > 0;
    if (this.#operator === "<") return difference < 0;
    return (difference === 0 || String(value) === this.#operand) !== (this.#operator === "!=");
  }
}
