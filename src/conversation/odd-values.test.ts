import { describe, expect, it, vi } from "vitest";
import { definePolicy, memoryStore, openConversation } from "../index.ts";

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
