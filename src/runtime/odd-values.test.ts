import { describe, expect, it, vi } from "vitest";
import { definePolicy, openConversation } from "../index.ts";

const tools = ["check", "pay", "edit"];
const open = (sections, options = {}) =>
  openConversation(definePolicy({ version: 1, ...sections }), { tools, ...options });
const onPay = (rule) => ({ rules: { r: { tools: "pay", ...rule } } });
const run = async (conversation, tool, args = {}, execute = () => "ok") =>
  (await conversation.runStep([{ tool, args }], execute)).results[0];
const statusOf = async (...call) => (await run(...call)).status;

class User {
  #banned = true;
  name = "u1";
  get banned() {
    return this.#banned;
  }
  get orders() {
    throw new Error("not loaded");
  }
}

describe("a context that is not plain", () => {
  it.each([
    [({ context }) => !context.banned, new User()],
    ["!has(context.banned)", new User()],
    ["!has(context.user.banned)", { user: new User() }],
    ["!has(context.banned)", new Map([["banned", true]])],
    ["!has(context.user.banned)", { user: Promise.resolve({ banned: true }) }],
  ])("hides nothing from %s", async (allow, context) => {
    expect(await statusOf(open(onPay({ allow }), { context }), "pay")).toBe("refused");
  });

  it.each([
    ["context.user.banned && context.user.name == 'u1'", { user: new User() }],
    ["context.links.exists(link, link.host == 'a.example')", { links: [new URL("https://a.example/")] }],
    ["context.constructor == 'Lotus' && now < context.until", { constructor: "Lotus", until: new Date(9e12) }],
  ])("can be read by %s", async (allow, context) => {
    expect(await statusOf(open(onPay({ allow }), { context }), "pay")).toBe("succeeded");
  });

  it("is an error if it was not awaited", () => {
    expect(() => open({}, { context: Promise.resolve({}) })).toThrow(/Await it/);
  });
});

it("reads arguments and results with keys named constructor or __proto__", async () => {
  const where = "prior.result.cars.all(car, car.constructor == args.constructor) && !has(args.n) && size(args) == 2";
  const conversation = open(onPay({ after: { tool: "check", where } }));
  await run(conversation, "check", {}, () => ({ cars: [{ constructor: "Lotus" }] }));
  const args = (name) => JSON.parse(`{"constructor":"${name}","__proto__":{"n":1}}`);
  expect(await statusOf(conversation, "pay", args("Lotus"))).toBe("succeeded");
  expect(await statusOf(conversation, "pay", args("Tyrrell"))).toBe("refused");
});

it.each([
  ["args.n > context.max", { max: Number(undefined) }],
  ["now > context.trial.ends", { trial: { ends: new Date("soon") } }],
])("does not let %s switch a rule off with a value that can't be compared", async (when, context) => {
  const { decision } = await run(open(onPay({ when, limit: 0 }), { context }), "pay", { n: 5 });
  expect(decision.reasons).toMatchObject([{ rule: "r", error: expect.stringMatching(/is (NaN|Invalid Date)/) }]);
});

describe("context that is read once a call has ended", () => {
  const byUser = (key) => ({ value: key, as: key });
  const switching = (conversation) => () => {
    conversation.context.user = "u2";
  };

  it.each([
    ["prior.args.id in context.value", new Set(["a"])],
    ["prior.args.id in context.value", new Map([["a", 1]])],
    ["timestamp('2020-01-01T00:00:00Z') < context.value", new Date()],
    ["context.value > 1e300", Number.POSITIVE_INFINITY],
    ["context.value.banned", new User()],
  ])("keeps its type in %s", async (where, value) => {
    const sections = onPay({ notAfter: { tool: "check", where } });
    const before = open(sections, { context: { value } });
    await (await before.step([{ tool: "check", args: { id: "a" } }])).run(0, () => "ok");
    const lenient = open(onPay({ notAfter: { tool: "check", where: `!(${where})` } }), { state: before.snapshot() });
    expect(await statusOf(lenient, "pay")).toBe("succeeded");
    expect(await statusOf(open(sections, { state: before.snapshot() }), "pay")).toBe("refused");
    expect(await statusOf(before, "pay")).toBe("refused");
  });

  it("is stored no further than it is read", async () => {
    const context = { user: { id: "u1", token: "hush-42" } };
    const conversation = open(onPay({ after: { tool: "check", same: byUser("context.user.id") } }), { context });
    await conversation.step([{ tool: "check" }]);
    expect(JSON.stringify(conversation.snapshot())).not.toContain("hush-42");
  });

  it("is as it was for a function too", async () => {
    const same = byUser(({ context }) => context.user);
    const conversation = open(onPay({ after: { tool: "check", same } }), { context: { user: "u1" } });
    await run(conversation, "check", {}, switching(conversation));
    expect(await statusOf(conversation, "pay")).toBe("refused");
  });

  it("is as it was for the key of a call that lifts a ban", async () => {
    const same = { value: "context.user", as: "prior.args.user" };
    const conversation = open(onPay({ notAfter: { tool: "edit", same, until: "check" } }), { context: { user: "u1" } });
    await run(conversation, "edit", { user: "u2" });
    await run(conversation, "check", {}, switching(conversation));
    expect(await statusOf(conversation, "pay")).toBe("refused");
  });
});

describe("values that JSON would drop", () => {
  it.each([
    [{ allow: "args.n == null || args.n < 5" }, JSON.parse('{"n":1e999}')],
    [{ allow: "args.n == null || args.n < 5" }, { n: Number.NaN }],
    [{ noPii: true }, { to: new Set(["a@example.com"]) }],
    [{ allow: "!has(args.options.force)" }, { options: new Map([["force", true]]) }],
  ])("are seen in arguments by %o", async (rule, args) => {
    expect(await statusOf(open(onPay(rule)), "pay", args)).toBe("refused");
  });

  it("are seen in a result", async () => {
    const conversation = open(onPay({ after: { tool: "check", where: "size(prior.result.flags) == 0" } }));
    expect((await run(conversation, "check", {}, () => ({ flags: new Set(["fraud"]) }))).text).toContain("fraud");
    expect(await statusOf(conversation, "pay")).toBe("refused");
  });
});

describe("an ending that is not quite as documented", () => {
  const checked = onPay({ after: "check" });

  it("is no success if the tool returned an error", async () => {
    const conversation = open(checked);
    const result = await run(conversation, "check", {}, () => new Error("timeout"));
    expect(result).toMatchObject({ status: "unknown", text: "timeout", isError: true });
    expect(await statusOf(conversation, "pay")).toBe("refused");
  });

  it("tells the model what was thrown", async () => {
    const execute = vi.fn(() => Promise.reject({ code: "card_declined" }));
    expect((await run(open({}), "pay", {}, execute)).text).toContain("card_declined");
  });

  it("is an error if it is the bare output, or names its error otherwise", async () => {
    const step = await open(checked).step([{ tool: "check" }]);
    await step.begin(0);
    for (const ending of ["ok", { error: new Error("down") }])
      await expect(step.finish(0, ending)).rejects.toThrow(/Say how the call ended/);
    expect((await step.finish(0, { output: "no", failed: "not found" })).status).toBe("failed");
  });

  it("is cut off if `truncated` is anything true", async () => {
    expect((await open({}).step([{ tool: "pay" }], { truncated: "length" })).decisions[0].rules).toEqual([
      "call.truncated",
    ]);
  });
});

it("takes no key from a number too large to be exact", async () => {
  const same = { value: "args.id", as: "prior.result.id" };
  const conversation = open({
    rules: {
      ban: { tools: "edit", notAfter: { tool: "check", same } },
      ...onPay({ after: { tool: "check", same } }).rules,
    },
  });
  await run(conversation, "check", {}, () => '{"id":9007199254740993}');
  expect(await statusOf(conversation, "edit", { id: "9007199254740993" })).toBe("refused");
  expect(await statusOf(conversation, "pay", { id: "9007199254740992" })).toBe("refused");
  expect((await run(conversation, "pay", { id: 2 ** 53 })).text).toMatch(/value for id, as text/);
});

it.each([{ allow: false }, { limit: 0 }])(
  "lets no `first` rule lapse because the `when` of %o throws",
  async (kind) => {
    const rules = {
      first: { tools: "check", first: "turn" },
      shut: { tools: "check", when: "context.closed", ...kind },
    };
    expect(await statusOf(open({ rules }), "pay")).toBe("refused");
    expect(await statusOf(open({ rules }, { context: { closed: true } }), "pay")).toBe("succeeded");
  },
);
