import type { Context } from "../expressions/expression.ts";
import { fieldOf, plainValue } from "../expressions/plain-value.ts";
import { isRecord } from "../json.ts";
import { isBytes, isDate, isMap, isPlainObject, isPromise } from "../realm.ts";
import type { Call } from "../rules/call.ts";
import type { Transaction } from "../state/transactions.ts";

/** Marks a value that JSON has no type for. */
const TYPE = "$toolrail";
const REVIVERS: Record<string, (value: never) => unknown> = {
  date: (time: number | null) => new Date(time ?? Number.NaN),
  number: Number,
  bigint: BigInt,
  map: (entries: [unknown, unknown][]) => new Map(entries),
  bytes: (bytes: number[]) => Uint8Array.from(bytes),
};
const MAX_REMEMBERED_STEPS = 100;

/**
 * Some expressions run once a call has ended, perhaps in a later request and under another context. Returns what CEL is
 * known to read, to be stored with the call. What a function reads is not known, so that is kept in this process alone.
 */
export function keepContext({ ruleIndex, context, runner }: Transaction, { step, serial }: Call): string | undefined {
  if (ruleIndex.hasLateFunctions) {
    const { contexts } = runner;
    const ofStep = contexts.get(step) ?? [];
    ofStep[serial] = isPlainObject(context) ? { ...context } : context;
    contexts.set(step, ofStep);
    if (contexts.size > MAX_REMEMBERED_STEPS) contexts.delete(contexts.keys().next().value as number);
  }
  return ruleIndex.lateContextPaths.length === 0 ? undefined : freeze(context, ruleIndex.lateContextPaths);
}

/** The context under which a call was judged. */
export function judgedContext(
  transaction: Transaction,
  step: number,
  serial: number,
  frozen: string | undefined,
): Context {
  const { ruleIndex, runner } = transaction;
  const context = (ruleIndex.hasLateFunctions && runner.contexts.get(step)?.[serial]) || transaction.context;
  const paths = ruleIndex.lateContextPaths;
  if (frozen === undefined || frozen === freeze(context, paths)) return context;
  const saved: unknown = JSON.parse(frozen, revive);
  const fields = isMap(saved) ? Object.fromEntries(saved) : (saved as Context);
  if (paths.some((path) => path.length === 0)) return fields;
  return { ...context, ...Object.fromEntries(paths.map(([name = ""]) => [name, fieldOf(fields, name)])) };
}

function freeze(context: Context, paths: readonly (readonly string[])[]): string {
  try {
    return JSON.stringify(plainValue(context, paths), tag);
  } catch {
    // A getter threw, or there is a cycle. With no values, whatever reads them is an error.
    return "{}";
  }
}

function tag(this: Record<string, unknown>, key: string, json: unknown): unknown {
  const value = this[key];
  if (isDate(value)) return { [TYPE]: "date", value: json && value.getTime() };
  if (isMap(value)) return { [TYPE]: "map", value: [...value] };
  if (isBytes(value)) return { [TYPE]: "bytes", value: [...value] };
  if (isPromise(value)) return undefined;
  const isLost = typeof value === "bigint" || (typeof value === "number" && !Number.isFinite(value));
  return isLost ? { [TYPE]: typeof value, value: String(value) } : json;
}

function revive(_key: string, value: unknown): unknown {
  return isRecord(value) && TYPE in value ? REVIVERS[String(value[TYPE])]?.(value.value as never) : value;
}
