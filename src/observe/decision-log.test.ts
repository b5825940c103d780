import { mkdirSync, readFileSync, renameSync, rmdirSync, statSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { definePolicy, openConversation } from "toolrail";
import { decisionLog, loadPolicy } from "toolrail/node";
import { describe, expect, it, onTestFinished, vi } from "vitest";
import { scratchFile } from "../../test/support/databases.ts";

const sample = (name) => fileURLToPath(new URL(`samples/${name}`, import.meta.url));
const policy = loadPolicy(sample("format-1.policy.yaml"));
const linesOf = (path) => readFileSync(path, "utf8").split("\n").filter(Boolean).map(JSON.parse);
const open = (onDecision, context = { verified: false }) =>
  openConversation(policy, {
    tools: ["get_invoice", "pay"],
    id: "chat-1",
    context,
    onDecision,
    clock: () => 1767225600000,
  });
const look = (conversation, args = { invoice: "A-1" }, execute = () => "due") =>
  conversation.runStep([{ tool: "get_invoice", args }], execute);

describe("decisionLog", () => {
  it("still writes all that the sample of format 1 holds", async () => {
    const path = scratchFile("log.jsonl");
    const conversation = open(decisionLog(path));
    const pay = [{ tool: "pay", args: { invoice: "A-1", amount: 250 } }];
    await conversation.startTurn("Pay invoice A-1.");
    await conversation.runStep(pay, () => "paid");
    await look(conversation);
    await conversation.runStep(pay, () => "paid", { approve: () => true });
    await conversation.answer("It is paid.");

    // Ids, timings and wording are not part of the format; their presence and types are.
    const loose = (key, value) => (["step", "durationMs", "message"].includes(key) ? typeof value : value);
    const shape = (file) => JSON.parse(JSON.stringify(linesOf(file)), loose);
    expect(shape(path)).toMatchObject(shape(sample("format-1.jsonl")));
    expect(readFileSync(path, "utf8")).toMatch(/^(\{"toolrail":1,.*\n)+$/);
    expect(statSync(path).mode & 0o777).toBe(0o600);
  });

  it("has the decision on disk before the tool runs", async () => {
    const path = scratchFile("log.jsonl");
    const { results } = await look(open(decisionLog(path)), {}, () => linesOf(path).at(-1));
    expect(results[0].output).toMatchObject({ type: "call", verdict: "allow" });
  });

  it("keeps each event on one line, whatever its text and context hold", async () => {
    const path = scratchFile("log.jsonl");
    const context = { big: 10n, callback() {} };
    context.self = context;
    const args = { invoice: 'a\n{"toolrail":1}\r\0\ud800' };
    await look(open(decisionLog(path), context), args);
    expect(linesOf(path).find(({ type }) => type === "call").args).toEqual(args);
  });

  it("writes what redact returns, marks the lines it changed, and leaves the tool's arguments alone", async () => {
    const path = scratchFile("log.jsonl");
    const redact = (event) => {
      if (event.type === "call") event.args.invoice = "***";
      return event;
    };
    const execute = vi.fn(() => "due");
    await look(open(decisionLog(path, { redact })), { invoice: "secret" }, execute);
    expect(execute.mock.calls[0][0].args).toEqual({ invoice: "secret" });
    expect(readFileSync(path, "utf8")).not.toContain("secret");
    expect(linesOf(path).map(({ type, redacted }) => [type, redacted])).toEqual([
      ["call", true],
      ["result", undefined],
    ]);
  });

  it("writes a value of context nowhere but in `context`, so that redact can remove it", async () => {
    const path = scratchFile("log.jsonl");
    const pinned = definePolicy({ version: 1, rules: { pin: { tools: "pay", allow: "args.pin == context.pin" } } });
    const onDecision = decisionLog(path, { redact: (event) => ({ ...event, context: {} }) });
    const conversation = openConversation(pinned, { tools: ["pay"], context: { pin: "secret" }, onDecision });
    await conversation.runStep([{ tool: "pay", args: { pin: "guess" } }], () => "paid");
    expect(linesOf(path)).toMatchObject([{ rules: ["pin"] }]);
    expect(readFileSync(path, "utf8")).not.toContain("secret");
  });

  it.each([
    ["throws", (event) => JSON.parse(event.args.invoice)],
    ["returns nothing", () => {}],
    ["returns a promise", async (event) => event],
  ])("leaves the event out, and says so, when redact %s", async (_, redact) => {
    const path = scratchFile("log.jsonl");
    await look(open(decisionLog(path, { redact })), { invoice: "secret" });
    expect(readFileSync(path, "utf8")).not.toContain("secret");
    expect(linesOf(path)[0]).toMatchObject({
      type: "error",
      conversation: "chat-1",
      message: expect.stringContaining("A call event"),
    });
  });

  it("warns once while it cannot write, stops no call, and goes on in a new file after rotation", async () => {
    const warn = vi.spyOn(console, "warn").mockImplementation(() => {});
    onTestFinished(() => warn.mockRestore());
    const path = scratchFile("log.jsonl");
    const conversation = open(decisionLog(path));
    renameSync(path, `${path}.1`);
    mkdirSync(path);
    expect((await look(conversation)).results[0].status).toBe("succeeded");
    expect(warn.mock.calls).toEqual([[expect.stringContaining("is losing events")]]);
    rmdirSync(path);
    await look(conversation);
    expect(linesOf(path).map(({ type }) => type)).toEqual(["call", "result"]);
  });

  it("fails at set-up on a path that it cannot write", () => {
    expect(() => decisionLog(join(scratchFile("missing"), "log.jsonl"))).toThrow(
      /Cannot write the decision log .*missing/,
    );
    expect(() => decisionLog(undefined)).toThrow("takes the path of a file");
  });
});
