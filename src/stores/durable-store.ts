import { StoreError, UsageError } from "../errors.ts";
import type { Store } from "../state/store.ts";

/** A store that holds a file or connections. */
export interface DurableStore extends Store {
  /** Waits for the transactions under way, then lets go of what the store opened. Later calls are refused. */
  close(): Promise<void>;
}

export interface DurableStoreOptions {
  /** How long a transaction waits for the database before its call is refused. Default: 5,000. */
  readonly timeoutMs?: number;
}

/** The version of the tables and of the encoding in rows.ts. */
export const STORE_FORMAT = 1;

/** How many conversations `expire()` deletes in one transaction, so that claims can pass in between. */
export const EXPIRY_BATCH = 100;

export function checkFormat(found: unknown): void {
  if (Number(found) === STORE_FORMAT) return;
  throw new StoreError(
    Number(found) > STORE_FORMAT
      ? `its tables have format ${found}, and this version of toolrail reads format ${STORE_FORMAT}. Upgrade toolrail.`
      : "its table toolrail_format holds no known version. Restore the toolrail_ tables from a backup.",
  );
}

export function checkedTimeout({ timeoutMs = 5000 }: DurableStoreOptions): number {
  if (Number.isInteger(timeoutMs) && timeoutMs >= 1 && timeoutMs < 2 ** 31) return timeoutMs;
  throw new UsageError(`timeoutMs must be a whole number of milliseconds, from 1 to 2147483647, not ${timeoutMs}.`);
}
