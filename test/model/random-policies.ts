import fc from "fast-check";
import { CALLS, THINK } from "./expressions.ts";
import { SIGNAL } from "./model.ts";

export const TOOLS = ["get_a", "get_b", "pay", "send"];

const { constantFrom: pick, constant } = fc;

/** Present about one time in `odds`. */
export const sometimes = (arbitrary, odds = 3) =>
  fc.oneof({ weight: odds - 1, arbitrary: constant(undefined) }, { weight: 1, arbitrary });

/** A plain object with no undefined values. */
const object = (fields) => fc.record(fields).map((value) => JSON.parse(JSON.stringify(value)));

const tool = pick(...TOOLS);
const oneName = pick(...TOOLS, ...TOOLS, "get_*");
const wholeTools = fc.oneof(
  { weight: 8, arbitrary: oneName },
  { weight: 2, arbitrary: fc.shuffledSubarray(TOOLS, { minLength: 2, maxLength: 2 }) },
  { weight: 1, arbitrary: constant("*") },
);
const named = pick(...Object.keys(CALLS), "get_x", ["get_x", "get_b"], ["act_x", "pay"]);
const tools = fc.oneof({ weight: 4, arbitrary: wholeTools }, { weight: 1, arbitrary: named });
const condition = pick(
  "context.ok",
  "args.n < 1",
  "tool != 'pay'",
  "!annotations.?readOnlyHint.orValue(false)",
  "false",
  "true",
);
const scope = sometimes(pick("turn", "conversation"));
const same = sometimes(
  pick("id", "id", ["id", "n"], { value: "args.id", as: "prior.args.id" }, { value: "args.id", as: "prior.result.id" }),
  2,
);

const after = object({
  tool: tools,
  same,
  where: sometimes(pick("prior.result.fine", "args.n <= prior.args.n")),
  scope,
  maxAge: sometimes(constant("1m"), 4),
  until: sometimes(tools),
  consume: sometimes(constant(true)),
  earlierTurn: sometimes(constant(true), 4),
  orFailed: sometimes(constant(true), 4),
}).filter((spec) => !(spec.earlierTurn && spec.scope === "turn"));

const limit = object({
  max: pick(1, 1, 2, 3),
  scope: pick("conversation", "turn", "shared"),
  per: sometimes(pick("id", ["id", "n"], { value: "context.user" })),
  sum: sometimes(constant("args.n"), 4),
  within: sometimes(constant("1m"), 4),
  count: sometimes(pick("successes", "attempts"), 2),
});

const KINDS = {
  after: fc.oneof(oneName, after, after),
  notAfter: fc.oneof(
    oneName,
    object({ tool: tools, same, where: sometimes(constant("prior.result.fine")), scope, until: sometimes(tools, 2) }),
  ),
  first: pick("turn", "conversation"),
  allow: condition,
  limit: fc.oneof(pick(0, 1, 1, 2), limit, limit),
  approve: constant(true),
  think: constant(true),
  followedBy: fc.oneof(
    pick(...TOOLS, THINK),
    object({ tool: tools, same: sometimes(constant("id")), where: sometimes(constant("result.fine")) }),
  ),
  maxRepeats: pick(1, 2),
  noPii: constant(true),
};

const lifetime = { scope, maxAge: sometimes(constant("1m"), 4), until: sometimes(tools, 4) };

const facts = object({
  order: object({
    from: pick("get_a", ["get_a", "send"], ["get_b", "get_a"]),
    key: constant("id"),
    when: sometimes(constant("result.fine"), 5),
    ...lifetime,
  }),
  listed: constant({ from: "get_b", each: "result.id", key: { value: "item" }, value: "true" }),
  latest: object({ from: pick("get_b", ["get_b", "pay"]), value: constant("result.fine"), ...lifetime }),
  me: object({ from: constant("get_a"), value: constant("result.id"), keep: constant("first"), scope }),
  agreed: object({ said: constant("text.startsWith('Yes')"), scope }),
  may: constant({ load: true, key: "id" }),
});

const onFacts = pick(
  "current.fine",
  "order[current.id].fine",
  "order[args.id].fine || args.n < 1",
  "listed[args.id]",
  "may[args.id]",
  "!latest",
  "me == 'x'",
  "agreed",
);

const factRule = fc.oneof(
  { weight: 4, arbitrary: object({ tools, allow: onFacts }) },
  object({ tools, when: onFacts, limit: pick(0, 1) }),
  object({ tools, limit: constant({ max: "latest ? 2 : 1" }) }),
  object({ tools, after: object({ tool, where: constant("prior.result.fine == latest") }) }),
  object({
    tools,
    origin: object({
      args: constant("id"),
      from: pick("user", "order", ["user", "listed"]),
      else: sometimes(constant("ask")),
    }),
  }),
);

const ruleOf = (kind) => (kind === "facts" ? factRule : ruleOfKind(kind));

const ruleOfKind = (kind) =>
  object({
    tools: kind === "first" ? wholeTools : tools,
    when: sometimes(kind === "first" ? constant("context.ok") : condition, 6),
    [kind]: KINDS[kind],
    mode: sometimes(constant("warn"), 10),
  });

const finish = object({
  requires: sometimes(fc.shuffledSubarray([...TOOLS, "get_*", "get_x"], { minLength: 1, maxLength: 2 }), 2),
  terminal: sometimes(tool),
  signal: sometimes(constant(SIGNAL), 5),
  check: sometimes(constant("text.startsWith('DONE')"), 5),
  claims: sometimes(pick({ pay: "YES" }, { "get_*": "YES" }, { act_x: "YES", get_b: "Maybe" })),
  maxSteps: sometimes(fc.integer({ min: 1, max: 5 })),
  maxRefusals: sometimes(pick(1, 2, 3), 4),
  retries: sometimes(pick(0, 1, 3)),
});

const select = fc.oneof(
  object({
    groups: object({
      one: object({ about: constant("one"), tools: wholeTools }),
      two: object({ about: constant("two"), tools: wholeTools }),
    }),
    always: sometimes(tool),
  }),
  object({ max: pick(1, 2), always: sometimes(tool) }),
);

/** Policies as plain data, with rules of these kinds. Repeat a kind to get more of it. `facts` stands for rules that read facts. */
export function policies(kinds = ["after", "after", "notAfter", "limit", ...Object.keys(KINDS)], sections = {}) {
  return object({
    version: constant(1),
    name: constant("random"),
    success: sometimes(pick("text != 'no'", { pay: "result.fine", "*": "true" }, { get_x: "result.fine" })),
    failure: sometimes(pick("text.startsWith('Error')", { pay: "!result.fine", "*": "text.startsWith('Error')" })),
    rules: fc
      .array(fc.oneof(...kinds.map(ruleOf)), { minLength: 1, maxLength: 4 })
      .map((rules) => Object.fromEntries(rules.map((rule, index) => [`r${index}`, rule]))),
    think: sometimes(object({ maxInARow: pick(1, 2) }), 6),
    select: sometimes(select, 8),
    finish: sometimes(finish),
    ...(kinds.includes("facts") && { facts, let: constant({ current: "order[args.id]" }) }),
    ...sections,
  }).map((policy) => (/"(get_x|act_x|act)"/.test(JSON.stringify(policy)) ? { ...policy, calls: CALLS } : policy));
}

export { finish as finishes };
