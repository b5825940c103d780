import Big from "big.js";
import type { Memory, Table } from "./memory.ts";

/** A whole number, or a decimal as text, so that sums are exact. */
type Amount = number | string;
type Page = readonly (readonly [at: number, amount: number])[];

interface Totals {
  /** Spent with no `within`, and when that last grew. It expires as one if the rule gains a `within`. */
  readonly untimed: Amount;
  readonly at: number;
  /** The sum of the pages from `first` to `last`, which hold the shares that expire, oldest first. */
  readonly timed: Amount;
  readonly first: number;
  readonly last: number;
}

/** What a call added, and where. */
export type Share = readonly [key: string, amount: number, at: number, page?: number];

const EMPTY: Totals = { untimed: 0, at: 0, timed: 0, first: 0, last: 0 };
const PAGE_LENGTH = 32;

/** A total for each key. Shares are kept in pages, so that a call reads and writes little however many there are. */
export class Tally {
  private readonly totals: Table<Totals>;
  private readonly pages: Table<Page>;
  private readonly within: number | undefined;

  constructor(table: Table<unknown>, within: number | undefined) {
    this.totals = table as Table<Totals>;
    this.pages = table as Table<Page>;
    this.within = within;
  }

  fits(memory: Memory, key: string, amount: number, max: number, now: number): boolean {
    const { untimed, timed } = this.unexpired(memory, key, now, false);
    const total = plus(plus(untimed, timed), amount);
    return typeof total === "number" ? total <= max : new Big(total).lte(max);
  }

  add(memory: Memory, key: string, amount: number, now: number): Share {
    const { untimed, at, timed, first, last } = this.unexpired(memory, key, now, true);
    if (this.within === undefined) {
      memory.set(this.totals, key, { untimed: plus(untimed, amount), at: now, timed, first, last });
      return [key, amount, now];
    }
    const shares = memory.get(this.pages, key, String(last)) ?? [];
    const page = shares.length < PAGE_LENGTH ? last : last + 1;
    memory.set(this.pages, key, [...(page === last ? shares : []), [now, amount]], String(page));
    memory.set(this.totals, key, { untimed, at, timed: plus(timed, amount), first, last: page });
    return [key, amount, now, page];
  }

  handBack(memory: Memory, [key, amount, at, page]: Share): void {
    const totals = memory.get(this.totals, key);
    if (!totals) return;
    if (page === undefined) {
      const untimed = plus(totals.untimed, -amount);
      if (Number(untimed) >= 0) memory.set(this.totals, key, { ...totals, untimed });
      return;
    }
    const shares = memory.get(this.pages, key, String(page)) ?? [];
    const index = shares.findIndex((share) => share[0] === at && share[1] === amount);
    if (index < 0) return;
    memory.set(this.pages, key, shares.toSpliced(index, 1), String(page));
    memory.set(this.totals, key, { ...totals, timed: plus(totals.timed, -amount) });
  }

  /** The totals without expired shares. With `prune` those are deleted, and the caller must store the totals. */
  private unexpired(memory: Memory, key: string, now: number, prune: boolean): Totals {
    const totals = memory.get(this.totals, key) ?? EMPTY;
    if (this.within === undefined) return totals;
    const horizon = now - this.within;
    let { timed, first } = totals;
    for (; ; first++) {
      const shares = memory.get(this.pages, key, String(first)) ?? [];
      let expired = 0;
      for (const [at, amount] of shares) {
        if (!(at <= horizon)) break;
        timed = plus(timed, -amount);
        expired++;
      }
      const emptied = expired === shares.length;
      if (prune && (expired > 0 || emptied))
        memory.set(this.pages, key, emptied ? undefined : shares.slice(expired), String(first));
      if (!emptied || first >= totals.last) break;
    }
    return { untimed: totals.at <= horizon ? 0 : totals.untimed, at: totals.at, timed, first, last: totals.last };
  }
}

function plus(left: Amount, right: Amount): Amount {
  if (Number.isSafeInteger(left) && Number.isSafeInteger(right)) {
    const sum = (left as number) + (right as number);
    if (Number.isSafeInteger(sum)) return sum;
  }
  const sum = new Big(left).plus(right).toString();
  return /^-?\d{1,15}$/.test(sum) ? Number(sum) : sum;
}
