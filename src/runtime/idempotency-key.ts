import { UsageError } from "../errors.ts";
import { isRecord } from "../json.ts";

const keys = new WeakMap<object, string>();

/** A key that stays the same for one call, across approvals and restarts. Give it the last argument of `execute`. */
export function idempotencyKey(details: object | undefined): string {
  const key = isRecord(details) ? keys.get(details) : undefined;
  if (key !== undefined) return key;
  throw new UsageError(
    "idempotencyKey() takes the last argument of a tool's `execute`, in a run that toolrail guards.",
  );
}

export function giveIdempotencyKey(details: object, key: string): void {
  keys.set(details, key);
}
