import { type Label, LabelQuery, type Labels } from "../traces/labels.ts";

/** More columns than this show nothing, and a score can have a value for each conversation. */
const MAX_GROUPS = 12;

export interface SplitGroup {
  /** The label, or the result of its test. Null for the conversations that lack it. */
  readonly value: Label | null;
  readonly conversations: number;
  readonly violatingConversations: number;
  /** By rule, how many of the group's conversations broke it. */
  readonly rules: Readonly<Record<string, number>>;
}

interface Counts {
  conversations: number;
  violatingConversations: number;
  readonly rules: Map<string, number>;
}

/** Counts conversations by a label, to show whether a rule tells good runs from bad. */
export class Split {
  readonly #query: LabelQuery;
  readonly #groups = new Map<Label | undefined, Counts>();
  #hasTooMany = false;

  constructor(by: string) {
    this.#query = new LabelQuery(by);
  }

  get by(): string {
    return this.#query.written;
  }

  /** Why there is no split, if there is none. */
  get problem(): string | undefined {
    if (!this.#hasTooMany) return this.#query.complaint;
    return `${this.by} has more than ${MAX_GROUPS} values. Split by a test of it, such as "${this.by}>=0.5".`;
  }

  add(labels: Labels | undefined, broken: ReadonlySet<string>): void {
    const value = this.#query.valueIn(labels);
    const group = this.#groups.get(value) ?? { conversations: 0, violatingConversations: 0, rules: new Map() };
    this.#hasTooMany ||= group.conversations === 0 && this.#groups.size === MAX_GROUPS;
    if (this.#hasTooMany) return;
    this.#groups.set(value, group);
    group.conversations++;
    if (broken.size > 0) group.violatingConversations++;
    for (const rule of broken) group.rules.set(rule, (group.rules.get(rule) ?? 0) + 1);
  }

  /** In order of their values, with a count for each of these rules. */
  groups(ids: readonly string[]): SplitGroup[] {
    return [...this.#groups]
      .sort(([one], [other]) => compare(one, other))
      .map(([value = null, counts]) => ({
        value,
        ...counts,
        rules: Object.fromEntries(ids.map((id) => [id, counts.rules.get(id) ?? 0])),
      }));
  }
}

function compare(one: Label | undefined, other: Label | undefined): number {
  if (one === undefined || other === undefined) return one === undefined ? 1 : -1;
  return Number(one) - Number(other) || String(one).localeCompare(String(other), "en", { numeric: true });
}
