import { AIMessage } from "@langchain/core/messages";
import { tool } from "@langchain/core/tools";
import { Command, interrupt } from "@langchain/langgraph";
import { definePolicy } from "toolrail";
import { describe, expect, it } from "vitest";
import { z } from "zod";
import { call } from "../../../examples/shared/scripted-model.ts";
import { graphLoop, reopened, thread, user } from "../../../test/support/graph-loop.ts";
import { answerApprovals, readOutcome } from "./index.ts";

const policy = definePolicy({
  version: 1,
  rules: { ask: { tools: "pay", approve: true }, seen: { tools: "pay", when: "args.id == 'x'", after: "look" } },
});
const look = (id) => call("look", { id });
const pay = (id) => call("pay", { id });
const approving = (result, ...ids) =>
  answerApprovals(
    result,
    readOutcome(result).requests.map(({ id, args }) => ({ id, approved: ids.includes(args.id) })),
  );

describe("approvals in a graph", () => {
  it("takes mixed answers for one batch, and runs no finished sibling again", async () => {
    const { graph, ran } = graphLoop(policy, [[pay("a"), look("x"), pay("b"), pay("c")], "Done."]);
    const waiting = await graph.invoke(user(), thread());
    expect([ran, readOutcome(waiting).requests.map(({ args }) => args.id)]).toEqual([["look x"], ["a", "b", "c"]]);
    const { messages } = await graph.invoke(approving(waiting, "a", "c"), thread());
    expect(ran.sort()).toEqual(["look x", "pay a", "pay c"]);
    expect(messages.slice(2, -1).map(({ status }) => status)).toEqual(["success", "success", "error", "success"]);
  });

  it("keeps a finished sibling spent when the batch is abandoned after a restart", async () => {
    const rules = { ask: { tools: "look", approve: true }, once: { tools: "pay", limit: 1 } };
    const once = definePolicy({ version: 1, rules });
    const before = graphLoop(once, [[pay("a"), look("x")]]);
    await before.graph.invoke(user(), thread());
    const { graph, ran } = graphLoop(once, [pay("b"), "Done."], { checkpointer: reopened(before.checkpointer) });
    await graph.invoke(user("Never mind."), thread());
    expect([before.ran, ran]).toEqual([["pay a"], []]);
  });

  it("goes on after a restart, with the evidence of a sibling that finished before it", async () => {
    const before = graphLoop(policy, [[look("x"), pay("a"), pay("b")]]);
    await before.graph.invoke(user(), thread());
    const { graph, ran } = graphLoop(policy, [pay("x"), "Done."], { checkpointer: reopened(before.checkpointer) });
    const snapshot = await graph.getState(thread());
    const [first, second] = readOutcome(snapshot).requests;
    const answers = [
      { id: first.id, approved: false },
      { id: second.id, approved: true },
    ];
    const again = await graph.invoke(answerApprovals(snapshot, answers), thread());
    await graph.invoke(approving(again, "x"), thread());
    expect(ran).toEqual(["pay b", "pay x"]);
  });

  it.each([true, "yes", { approved: true }, { id: "other", approved: true }])(
    "approves nothing on %j",
    async (resume) => {
      const { graph, ran } = graphLoop(policy, [pay("a"), "No."]);
      await graph.invoke(user(), thread());
      const result = await graph.invoke(new Command({ resume }), thread());
      expect([ran, readOutcome(result).status]).toEqual([[], "waiting"]);
    },
  );

  it("runs nothing of an abandoned batch, sends a result for each of its calls, and takes no old answer", async () => {
    const { graph, ran, model } = graphLoop(policy, [[pay("a"), look("a")], pay("a"), "No."]);
    const [old] = readOutcome(await graph.invoke(user(), thread())).requests;
    await graph.invoke(user("Something else."), thread());
    const types = model.requests[1].messages.map(({ type }) => type);
    expect(types).toEqual(["system", "human", "ai", "tool", "tool", "ai", "human"]);
    await graph.invoke(new Command({ resume: [{ id: old.id, approved: true }] }), thread());
    expect(ran).toEqual(["look a"]);
  });

  it("does not carry an approval over to a call that was edited while it waited", async () => {
    const { graph, ran } = graphLoop(policy, [pay("a"), "Done."]);
    const waiting = await graph.invoke(user(), thread());
    const { id, tool_calls } = waiting.messages.at(-1);
    const edited = new AIMessage({ id, content: "", tool_calls: [{ ...tool_calls[0], args: { id: "b" } }] });
    const { resume } = approving(waiting, "a");
    await graph.invoke(new Command({ resume, update: { messages: [edited] } }), thread());
    expect(ran).toEqual([]);
  });

  it("resumes a tool that interrupts from inside, under a limit of one", async () => {
    const limited = definePolicy({ version: 1, rules: { once: { tools: "ask", limit: 1 } } });
    const ask = tool(() => interrupt("Which?"), { name: "ask", description: "ask", schema: z.object({}) });
    const { graph, ran } = graphLoop(limited, [[call("ask"), look("a")], "Done."], { extra: [ask] });
    expect(readOutcome(await graph.invoke(user(), thread())).status).toBe("unfinished");
    const { messages } = await graph.invoke(new Command({ resume: "That one." }), thread());
    expect([messages[2].text, ran]).toEqual(["That one.", ["look a"]]);
  });

  it("says that it needs a checkpointer", async () => {
    const { graph, ran } = graphLoop(policy, [pay("a")], { checkpointer: false });
    await expect(graph.invoke(user())).rejects.toThrow("checkpointer");
    expect(ran).toEqual([]);
  });
});
