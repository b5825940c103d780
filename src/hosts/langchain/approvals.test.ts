import { Command, interrupt } from "@langchain/langgraph";
import { humanInTheLoopMiddleware } from "langchain";
import { answerApprovals, readOutcome } from "toolrail/langchain";
import { describe, expect, it } from "vitest";
import { z } from "zod";
import { reopened } from "../../../test/support/graph-loop.ts";
import { ASK, agentWith, call, PAY_ONCE, say, statuses, thread } from "../../../test/support/langchain-agent.ts";

const pay = (id) => call("pay", { id });
const requests = (result) => readOutcome(result).requests;
const answer = (result, ...approvals) =>
  answerApprovals(
    result,
    approvals.flatMap((approved, index) =>
      approved === undefined ? [] : [{ id: requests(result)[index].id, approved }],
    ),
  );

async function waiting(script, rules = {}, setup = {}) {
  const built = agentWith({ rules: { ...ASK, ...rules } }, script, setup);
  return { ...built, asked: await built.agent.invoke(say(), thread()) };
}

describe("approvals", () => {
  it("take mixed answers to one interrupt, and run no finished sibling again", async () => {
    const { agent, ran, asked } = await waiting([[pay("a"), call("look"), pay("b"), pay("c")], "Done."]);
    expect(asked.__interrupt__).toHaveLength(1);
    expect(requests(asked)).toMatchObject(["a", "b", "c"].map((id) => ({ tool: "pay", args: { id }, rules: ["ask"] })));
    expect(ran).toEqual(["look"]);
    const result = await agent.invoke(answer(asked, true, false, true), thread());
    expect(ran).toEqual(["look", "pay a", "pay c"]);
    expect(statuses(result)).toEqual(["success", "success", "error", "success"]);
    expect(readOutcome(result).status).toBe("final");
  });

  it('hold back the whole batch with version "v1", where a resume would run finished siblings again', async () => {
    const { agent, ran, asked } = await waiting([[call("look"), pay("a"), pay("b")], "Done."], {}, { version: "v1" });
    expect(ran).toEqual([]);
    expect(statuses(await agent.invoke(answer(asked, true, false), thread()))).toEqual(["success", "success", "error"]);
    expect(ran.toSorted()).toEqual(["look", "pay a"]);
  });

  it("run nothing until every request has an answer, then go in the order of the batch", async () => {
    const { agent, ran, asked } = await waiting([[pay("a"), pay("b")], "Done."], PAY_ONCE);
    const again = await agent.invoke(answer(asked, undefined, true), thread());
    expect([ran, requests(again).map(({ args }) => args.id)]).toEqual([[], ["a"]]);
    await agent.invoke(answer(again, true), thread());
    expect(ran).toEqual(["pay a"]);
  });

  it.each([
    ["true", () => true],
    ["a word", () => "approve"],
    ["an answer with no id", () => ({ approved: true })],
    ["another call's id", () => ({ id: "other", approved: true })],
    ["a string for a boolean", (id) => ({ id, approved: "false" })],
  ])("are asked again after %s", async (_name, resume) => {
    const { agent, ran, asked } = await waiting([pay("a"), "Done."]);
    const again = await agent.invoke(new Command({ resume: resume(requests(asked)[0].id) }), thread());
    expect([ran, requests(again)]).toEqual([[], requests(asked)]);
    await agent.invoke(new Command({ resume: { id: requests(asked)[0].id, approved: true } }), thread());
    expect(ran).toEqual(["pay a"]);
  });

  it("survive a restart, and can be read from the saved state", async () => {
    const schema = z.object({ id: z.string().trim() });
    const { checkpointer } = await waiting([[call("look"), pay(" a ")]], PAY_ONCE, { tools: { pay: { schema } } });
    const { agent, ran } = agentWith({ rules: { ...ASK, ...PAY_ONCE } }, ["Done."], {
      checkpointer,
      tools: { pay: { schema } },
    });
    const state = await agent.getState(thread());
    expect(requests(state)).toMatchObject([{ args: { id: "a" } }]);
    await agent.invoke(answer(state, true), thread());
    expect(ran).toEqual(["pay a"]);
  });

  it("cover one call once: not the same call later, nor a replay", async () => {
    const { agent, ran, asked } = await waiting(() => pay("a"));
    const { config } = await agent.getState(thread());
    const next = await agent.invoke(answer(asked, true), thread());
    expect(requests(next)[0].id).not.toBe(requests(asked)[0].id);
    await agent.invoke(new Command({ resume: { id: requests(asked)[0].id, approved: true } }), thread());
    await agent.invoke(answer(asked, true), config);
    expect(ran).toEqual(["pay a"]);
  });

  it("hold no quota in an abandoned batch, while its finished calls stay spent", async () => {
    const rules = { ...PAY_ONCE, "look-once": { tools: "look", limit: 1 } };
    const { agent, ran, model } = await waiting([[call("look"), pay("a")], [call("look"), pay("b")], "Done."], rules);
    const asked = await agent.invoke(say("Pay b instead."), thread());
    await agent.invoke(answer(asked, true), thread());
    expect(ran).toEqual(["look", "pay b"]);
    expect(model.requests[1].messages.map(({ type }) => type).join()).toBe("system,human,ai,tool,tool,ai,human");
  });

  it("leave an abandoned batch's finished calls spent after a restart too, and take no evidence from them", async () => {
    const rules = {
      ...PAY_ONCE,
      ask: { tools: "wire", approve: true },
      seen: { tools: "mail", after: "look" },
    };
    const tools = { wire: {}, mail: {} };
    let { checkpointer } = await waiting([[call("look"), pay("a"), call("wire")]], rules, { tools });
    for (const script of [["Fine."], [[pay("b"), call("mail")], "Done."]]) {
      checkpointer = reopened(checkpointer);
      const { agent, ran } = agentWith({ rules }, script, { tools, checkpointer });
      await agent.invoke(say("Never mind."), thread());
      expect(ran).toEqual([]);
    }
  });

  it("are judged against the context of the run that resumes", async () => {
    const { agent, ran } = agentWith({ rules: { ...ASK, known: { tools: "pay", allow: "context.verified" } } }, [
      pay("a"),
      "Done.",
    ]);
    const asked = await agent.invoke(say(), thread("t", { context: { verified: true } }));
    await agent.invoke(answer(asked, true), thread("t", { context: { verified: false } }));
    expect(ran).toEqual([]);
  });

  it.each(["before", "after"])("don't cover an edit by humanInTheLoopMiddleware listed %s toolrail", async (side) => {
    const hitl = humanInTheLoopMiddleware({ interruptMode: "per_call", interruptOn: { pay: true } });
    const edit = { type: "edit", edited_action: { name: "pay", args: { id: "b" } } };
    let { agent, ran, asked } = await waiting([pay("a"), "Done."], PAY_ONCE, { [side]: [hitl] });
    const approved = [];
    for (let round = 0; asked.__interrupt__ && round < 5; round++) {
      expect(ran).toEqual([]);
      approved.push(requests(asked)?.[0].args.id);
      asked = await agent.invoke(requests(asked) ? answer(asked, true) : new Command({ resume: edit }), thread());
    }
    expect([ran, approved.at(-1)]).toEqual([["pay b"], "b"]);
  });

  it("need a checkpointer, and say so", async () => {
    const { agent, ran } = agentWith({ rules: ASK }, [pay("a"), "Done."], { checkpointer: undefined });
    await expect(agent.invoke(say())).rejects.toThrow(/approval.*checkpointer/s);
    expect(ran).toEqual([]);
  });

  it("name the valid ids when an answer fits no request", async () => {
    const { asked } = await waiting([pay("a")]);
    expect(() => answerApprovals(asked, [{ id: "x", approved: true }])).toThrow(requests(asked)[0].id);
    expect(() => answerApprovals({}, [])).toThrow(/not waiting/);
  });
});

describe("a tool that interrupts from inside", () => {
  it("re-enters its claim with the same idempotency key", async () => {
    const keys = [];
    const run = (_args, { configurable }) => keys.push(configurable.idempotencyKey) && interrupt("Code?");
    const { agent } = agentWith({ rules: PAY_ONCE }, [pay("a"), pay("b"), "Done."], { tools: { pay: { run } } });
    expect(readOutcome(await agent.invoke(say(), thread()))).toEqual({ status: "unfinished" });
    expect(statuses(await agent.invoke(new Command({ resume: "1234" }), thread()))).toEqual(["success", "error"]);
    expect(keys).toEqual([expect.any(String), keys[0]]);
  });

  it.each([
    ["by answerApprovals", (asked) => answer(asked, true, true)],
    ["as a bare list", (asked) => new Command({ resume: requests(asked).map(({ id }) => ({ id, approved: true })) })],
  ])("never gets an approval sent %s for its own answer", async (_name, resume) => {
    const codes = [];
    const tools = { pay: { run: () => codes.push(interrupt("Code?")) } };
    const { agent, asked } = await waiting([[pay("a"), pay("b")], "Done."], {}, { tools });
    const inner = await agent.invoke(resume(asked), thread());
    expect(inner.__interrupt__.map(({ value }) => value)).toEqual(["Code?", "Code?"]);
    await agent.invoke(
      new Command({ resume: Object.fromEntries(inner.__interrupt__.map(({ id }) => [id, "1234"])) }),
      thread(),
    );
    expect(codes).toEqual(["1234", "1234"]);
  });
});
