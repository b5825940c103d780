/** Every expression that the random policies use, each with its meaning written out, so the model needs no CEL. */
const MEANINGS = {
  true: () => true,
  false: () => false,
  "context.ok": ({ context }) => context.ok,
  "context.user": ({ context }) => context.user,
  "tool != 'pay'": ({ tool }) => tool !== "pay",
  "!annotations.?readOnlyHint.orValue(false)": ({ annotations }) => !annotations.readOnlyHint,
  "args.id": ({ args }) => args.id,
  "args.id == 'x'": ({ args }) => present(args.id) === "x",
  "args.n": ({ args }) => args.n,
  "args.n < 1": ({ args }) => number(args.n) < 1,
  "prior.args.id": ({ prior }) => prior.args.id,
  "prior.result.id": ({ prior }) => prior.result.id,
  "prior.result.fine": ({ prior }) => prior.result.fine,
  "args.n <= prior.args.n": ({ args, prior }) => number(args.n) <= number(prior.args.n),
  "result.fine": ({ result }) => result.fine,
  "!result.fine": ({ result }) => !boolean(result.fine),
  "text != 'no'": ({ text }) => text !== "no",
  "text.startsWith('Error')": ({ text }) => text.startsWith("Error"),
  "text.startsWith('Yes')": ({ text }) => text.startsWith("Yes"),
  "result.id": ({ result }) => result.id,
  item: ({ item }) => item,
  "order[args.id]": ({ args, order }) => order[key(args.id)],
  "current.fine": ({ current }) => current.fine,
  "order[current.id].fine": ({ order, current }) => order[key(current.id)].fine,
  "order[args.id].fine || args.n < 1": ({ args, order }) => {
    if (typeof args.n === "number" && args.n < 1) return true;
    return boolean(order[key(args.id)].fine) || number(args.n) < 1;
  },
  "listed[args.id]": ({ args, listed }) => listed[list(args.id).length > 0 ? list(args.id).map(key) : key(null)],
  "may[args.id]": ({ args, may }) => may[key(args.id)],
  "!latest": ({ latest }) => !latest,
  "latest ? 2 : 1": ({ latest }) => (latest ? 2 : 1),
  "prior.result.fine == latest": (seen) => present(seen.prior.result.fine) === seen.latest,
  "me == 'x'": ({ me }) => me === "x",
  agreed: ({ agreed }) => agreed,
  "text.startsWith('DONE')": ({ text }) => text.startsWith("DONE"),
};

export const ANNOTATIONS = new Map([
  ["get_a", { readOnlyHint: true }],
  ["send", { readOnlyHint: false }],
]);

/** The named calls of the random policies. */
export const CALLS = {
  get_x: { tool: "get_a", when: "args.id == 'x'", example: { id: "x" } },
  act_x: { tool: ["pay", "send"], when: "args.id == 'x'" },
  act: { tool: ["pay", "send"] },
};

function present(value) {
  if (value === undefined) throw new TypeError("no such key");
  return value;
}

function number(value) {
  if (typeof value !== "number") throw new TypeError("not a number");
  return value;
}

function key(value) {
  if (!isKey(value)) throw new TypeError("not a key");
  return value;
}

function boolean(value) {
  if (typeof value !== "boolean") throw new TypeError("not a boolean");
  return value;
}

const TABLES = ["order", "listed", "may"];

/** `lacks` has `[fact, key]` for each missing entry that the value depends on. Facts come from `variables.known`. */
export function attempt(source, variables) {
  if (!Object.hasOwn(MEANINGS, source)) throw new Error(`The model does not know the expression ${source}`);
  const lacks = [];
  const seen = { ...variables, annotations: ANNOTATIONS.get(variables.tool) ?? {} };
  for (const [name, valueAt] of Object.entries(variables.known ?? {})) {
    const read = (key) => {
      if (valueAt(key) === undefined) lacks.push([name, key]);
      return present(valueAt(key));
    };
    const table = new Proxy({}, { get: (_, key) => read(key) });
    Object.defineProperty(seen, name, { get: () => (TABLES.includes(name) ? table : read("")) });
  }
  Object.defineProperty(seen, "current", { get: () => MEANINGS["order[args.id]"](seen) });
  try {
    return { value: MEANINGS[source](seen), lacks: [] };
  } catch {
    return { value: undefined, lacks };
  }
}

/** The expression's value, or `undefined` for an error. */
export const evaluate = (source, variables) => attempt(source, variables).value;

export const lacksFacts = (source, variables) =>
  typeof source === "string" && attempt(source, variables).lacks.length > 0;

/** The same policy, as it would be written in TypeScript. */
export function withFunctions(policy) {
  return JSON.parse(JSON.stringify(policy), (key, value) =>
    typeof value === "string" && key !== "from" && Object.hasOwn(MEANINGS, value) ? MEANINGS[value] : value,
  );
}

export const needsArgs = (source) => source !== undefined && /(?<!\.)\b(args|current)\b/.test(source);

export const list = (value) => (value === undefined ? [] : [value].flat());

/** `after: x` is short for `after: { tool: x }`. */
export const link = (spec) => (typeof spec === "string" ? { tool: spec } : spec);

export const milliseconds = (duration) => Number.parseFloat(duration) * { s: 1e3, m: 6e4 }[duration.at(-1)];

export const THINK = "think";

/** Whether a name or a glob has the tool. */
export function namesOutright(patterns, tool) {
  return list(patterns).some((pattern) =>
    pattern.includes("*")
      ? tool !== THINK && new RegExp(`^${pattern.replaceAll("*", ".*")}$`).test(tool)
      : pattern === tool,
  );
}

/** Whether some calls of the tool may be meant. */
export const names = (patterns, tool) =>
  namesOutright(
    list(patterns).flatMap((pattern) => CALLS[pattern]?.tool ?? pattern),
    tool,
  );

/** Whether this call is meant, or `undefined` if that can't be told. */
export function matches(patterns, call) {
  const verdicts = list(patterns)
    .filter((pattern) => names(pattern, call.tool))
    .map((pattern) => evaluate(CALLS[pattern]?.when ?? "true", call));
  return verdicts.includes(true) || (verdicts.includes(undefined) ? undefined : false);
}

const isKey = (value) => ["string", "number", "boolean"].includes(typeof value);

/** The keys that some values stand for, or `undefined` for a missing key. */
function keysFrom(values) {
  const [only] = values;
  if (values.length === 1 && Array.isArray(only)) {
    return only.length > 0 && only.every(isKey) ? only.map((item) => JSON.stringify([String(item)])) : undefined;
  }
  return values.every(isKey) ? [JSON.stringify(values.map(String))] : undefined;
}

const valuesOf = (same, call) =>
  same?.value ? [evaluate(same.value, call)] : list(same).map((name) => call.args[name]);

/** A call's keys, "worked out like this call's". With no `same`, every call has the one same key. */
export const ownKeys = (same, call) => keysFrom(valuesOf(same, call));

export const perKey = (per, call) => (valuesOf(per, call).every(isKey) ? ownKeys(per, call)[0] : undefined);

/** An earlier call's keys. */
export function priorKeys(same, call) {
  return same?.as ? keysFrom([evaluate(same.as, { prior: call, context: call.context })]) : ownKeys(same, call);
}
