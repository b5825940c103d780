import { expect, it } from "vitest";
import { definePolicy, memoryStore, openConversation } from "../index.ts";
import { MAX_USER_TEXT } from "./user-text.ts";

const policyOf = (origin, sections) =>
  definePolicy({
    version: 1,
    rules: { known: { tools: "send", origin: { args: "to", from: "user", ...origin } } },
    ...sections,
  });
const open = (policy = policyOf(), options = {}) =>
  openConversation(policy, { tools: ["send", "contacts"], ...options });
const send = async (chat, to, options) =>
  (await chat.runStep([{ tool: "send", args: { to } }], () => "ok", options)).results[0];
const maySend = async (message, to) => {
  const chat = open();
  await chat.startTurn(message);
  return (await send(chat, to)).status === "succeeded";
};

it.each([
  ["Order A-1.", "a-1"],
  ["(A-1), please", "A-1"],
  ["A-12 or A-1", "A-1"],
  ["A1,B2", ["A1", "B2"]],
  ["id:A1, ref=B2, **C3**, #D4", ["A1", "B2", "C3", "D4"]],
  ["A1's seat", "A1"],
  ["Mail <Bob@Example.com>.\r\nThanks", "bob@example.com"],
  ["Pay $42.", 42],
  ["/a/b, ./c and .env", ["/a/b", "./c", ".env"]],
  ["Ask @bob\n-A1", ["bob", "A1"]],
  ["ÉLODIE DURAND", "élodie durand"],
  ["我的订单是A-1谢谢", "A-1"],
  ["Hello.", null],
  ["Hello.", undefined],
])("%j holds %j", async (message, to) => expect(await maySend(message, to)).toBe(true));

it.each([
  ["A-12", "A-1"],
  ["A-12", 12],
  ["A-1-B", "A-1"],
  ["mia_li_3668", "mia_li"],
  ["jimbob@example.com", "bob@example.com"],
  ["jim.bob@example.com", "bob@example.com"],
  ["o'brien@example.com", "brien@example.com"],
  ["bob@example.com.evil.test", "bob@example.com"],
  ["bob@example.com", "bob@example.co"],
  ["bob@example.com", "example.com"],
  ["https://example.com/a/b", "https://example.com/a"],
  ["Clear ./build", "/build"],
  ["Clear ~/build", "/build"],
  ["Clear ../build", "./build"],
  ["Clear /build", "build"],
  ["Clear build/*.log", "build"],
  ["Show .env", "env"],
  ["Adjust by -5", 5],
  ["5,000 or 5.50", 5],
  ["1,500", 500],
  ["kim@example.com", "\u212Aim@example.com"],
  ["a  b", " "],
  ["Hello.", ""],
  ["a", { to: "a" }],
  ["a", [["a"]]],
  ["a null", ["a", null]],
])("%j does not hold %j", async (message, to) => expect(await maySend(message, to)).toBe(false));

it("names the argument and the sources, and gives no fix", async () => {
  const facts = { mine: { from: "contacts", value: "result.emails" } };
  const chat = open(policyOf({ from: ["user", "mine"] }, { facts }));
  expect((await send(chat, "x@example.net")).decision).toMatchObject({
    fix: [],
    message: `send was not run. The value of to "x@example.net" did not come from the user's own words or a result of contacts. Do not guess: ask the user for it or look it up with contacts.`,
  });
  await chat.runStep([{ tool: "contacts" }], () => ({ emails: ["x@example.net"] }));
  expect((await send(chat, "x@example.net")).status).toBe("succeeded");
});

it("takes no path for an argument's name", () => {
  expect(() => policyOf({ args: ["to", "message.cc"] })).toThrow(/"message.cc" is a path/);
});

it("asks a person about any other value, once", async () => {
  const chat = open(policyOf({ else: "ask" }));
  await chat.startTurn("Write to ann.");
  const asked = [];
  const approve = ({ message, args }) => asked.push(message) && args.to === "bob";
  const statuses = [];
  for (const to of ["ann", "bob", "eve", "eve"]) statuses.push((await send(chat, to, { approve })).status);
  expect(statuses).toEqual(["succeeded", "succeeded", "refused", "refused"]);
  expect(asked).toEqual([expect.stringContaining('to "bob" did not come'), expect.stringContaining('"eve"')]);
});

it("keeps the latest text up to its limit, and cuts no word", async () => {
  const chat = open();
  await chat.startTurn("first");
  await chat.startTurn(`${"x ".repeat(MAX_USER_TEXT / 2 - 2)}bob@example.com`);
  expect(JSON.stringify(chat.snapshot()).length).toBeLessThan(MAX_USER_TEXT + 1000);
  expect([
    (await send(chat, "first")).status,
    (await send(chat, "bob@")).status,
    (await send(chat, "x")).status,
  ]).toEqual(["refused", "refused", "succeeded"]);
});

it("keeps and reports no text that no rule reads", async () => {
  const events = [];
  const chat = open(definePolicy({ version: 1 }), { onDecision: (event) => events.push(event) });
  await chat.startTurn("secret");
  expect(JSON.stringify([events, chat.snapshot()])).not.toContain("secret");
});

it("does not lose a message that came while the store was down", async () => {
  const [inner, link] = [memoryStore(), { isDown: true }];
  const store = { transact: (work) => (link.isDown ? Promise.reject(new Error("down")) : inner.transact(work)) };
  const chat = open(policyOf(), { store, id: "c", onDecision: () => {} });
  await chat.startTurn("Write to ann.");
  link.isDown = false;
  expect((await send(chat, "ann")).status).toBe("succeeded");
});
