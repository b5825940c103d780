import { isMap, isSet, isUrl } from "../realm.ts";
import { detectPii, PII_KINDS, type PiiKind } from "./detect-pii.ts";

export { maskPii } from "./mask-pii.ts";
export { PII_KINDS, type PiiKind };

export interface PiiFinding {
  /** A path such as `filters[0].note`. A key that might itself be personal is written `<key>`. */
  readonly argument: string;
  readonly kind: PiiKind;
}

/** A refusal stays short enough to read, however much the arguments hold. */
const MAX_FINDINGS = 20;
const MAX_PATH_STEPS = 12;

interface Place {
  readonly value: unknown;
  /** The first steps of the way here. */
  readonly path: readonly (string | number)[];
}

/** Scans every string, number and key at any depth, and lists the first findings in the order written. */
export function findPii(args: unknown, kinds: readonly PiiKind[]): PiiFinding[] {
  const findings = new Map<string, PiiFinding>();
  const seen = new Set<object>();
  const pending: Place[] = [{ value: args, path: [] }];
  for (let place = pending.pop(); place && findings.size < MAX_FINDINGS; place = pending.pop()) {
    const { value, path } = place;
    if (typeof value === "string" || typeof value === "number" || typeof value === "bigint") {
      for (const kind of detectPii(String(value), kinds)) {
        const argument = showPath(path);
        findings.set(`${kind} ${argument}`, { argument, kind });
      }
    } else if (typeof value === "object" && value !== null && !seen.has(value)) {
      seen.add(value);
      for (const [key, child] of entriesOf(value).reverse()) {
        const childPath = key === undefined || path.length > MAX_PATH_STEPS ? path : [...path, key];
        pending.push({ value: child, path: childPath });
        if (typeof key === "string") pending.push({ value: key, path: childPath });
      }
    }
  }
  return [...findings.values()].slice(0, MAX_FINDINGS);
}

/** A tool's schema may have turned the model's JSON into other objects. */
function entriesOf(value: object): [key: string | number | undefined, child: unknown][] {
  if (isUrl(value)) return [[undefined, value.href]];
  if (isMap(value)) return [...value].map(([key, child]) => [String(key), child]);
  if (Array.isArray(value) || isSet(value)) return [...[...value].entries()];
  return ArrayBuffer.isView(value) ? [] : Object.entries(value);
}

function showPath(path: Place["path"]): string {
  const steps = path.slice(0, MAX_PATH_STEPS).map((step, index) => {
    if (typeof step === "number") return `[${step}]`;
    return (index === 0 ? "" : ".") + (isPlainName(step) ? step : "<key>");
  });
  return (steps.join("") || "args") + (path.length > MAX_PATH_STEPS ? "…" : "");
}

/** Stricter than detection, so that a key can't give away a value in a spelling that detection misses. */
function isPlainName(key: string): boolean {
  return (
    /^[\p{L}_$][\p{L}\p{N}_$ -]{0,63}$/u.test(key) &&
    key.replace(/\P{N}/gu, "").length < 5 &&
    detectPii(key, PII_KINDS).length === 0
  );
}
