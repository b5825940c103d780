import { ToolMessage } from "@langchain/core/messages";
import { Command } from "@langchain/langgraph";
import { createMiddleware, humanInTheLoopMiddleware, toolRetryMiddleware } from "langchain";
import { describe, expect, it } from "vitest";
import {
  agentWith,
  call,
  LOOK_FIRST,
  PAY_ONCE,
  results,
  say,
  statuses,
  thread,
} from "../../../test/support/langchain-agent.ts";

const a = { id: "a" };
const ONLY_A = { "only-a": { tools: "pay", allow: "args.id == 'a'" } };
const wrap = (wrapToolCall) => createMiddleware({ name: "other", wrapToolCall });

function flaky(failures) {
  let calls = 0;
  return () => {
    if (calls++ < failures) throw new RangeError("Timed out.");
    return "Fine.";
  };
}

describe.each(["before", "after"])("middleware listed %s toolrail", (side) => {
  const retry = () => toolRetryMiddleware({ initialDelayMs: 0, retryOn: [RangeError] });

  it.each([
    [{}, thread()],
    [{ checkpointer: undefined }, {}],
  ])("can't retry past a limit (%j)", async (setup, config) => {
    const tools = { pay: { run: flaky(9) } };
    const script = [call("pay"), call("pay"), "Done."];
    const { agent, ran } = agentWith({ rules: PAY_ONCE }, script, { ...setup, tools, [side]: [retry()] });
    expect(statuses(await agent.invoke(say(), config))).toEqual(["error", "error"]);
    expect(ran).toEqual(["pay"]);
  });

  it("can retry within the rules, and the retry's success is evidence", async () => {
    const tools = { look: { run: flaky(2) } };
    const script = [call("look", a), call("pay", a), "Done."];
    const { agent, ran } = agentWith({ rules: LOOK_FIRST }, script, { tools, [side]: [retry()] });
    await agent.invoke(say(), thread());
    expect(ran).toEqual(["look a", "look a", "look a", "pay a"]);
  });

  it("ends the run with an error of its own, and the call runs once on a resume", async () => {
    const fail = flaky(1);
    const other = wrap((request, handler) => fail() && handler(request));
    const { agent, ran } = agentWith({ rules: PAY_ONCE }, [call("pay"), "Done."], { [side]: [other] });
    await expect(agent.invoke(say(), thread())).rejects.toThrow("Timed out.");
    expect([statuses(await agent.invoke(null, thread())), ran]).toEqual([["success"], ["pay"]]);
  });

  it("has its edit of the arguments judged", async () => {
    const edit = wrap((request, handler) =>
      handler({ ...request, toolCall: { ...request.toolCall, args: { id: "b" } } }),
    );
    const { agent, ran } = agentWith({ rules: ONLY_A }, [call("pay", a), "Done."], { [side]: [edit] });
    expect(statuses(await agent.invoke(say(), thread()))).toEqual(["error"]);
    expect(ran).toEqual([]);
  });

  it("has its edit in place judged", async () => {
    const edit = wrap((request, handler) => {
      request.toolCall.args.id = "b";
      return handler(request);
    });
    const { agent, ran } = agentWith({ rules: ONLY_A }, [call("pay", { id: "a" }), "Done."], { [side]: [edit] });
    await agent.invoke(say(), thread());
    expect(ran).toEqual([]);
  });

  it("gets a ToolMessage, and loses no count by replacing it", async () => {
    const redact = wrap(async (request, handler) => {
      const { tool_call_id, status } = await handler(request);
      return new ToolMessage({ content: "Redacted.", tool_call_id, status });
    });
    const script = [call("pay"), call("pay"), "Done."];
    const { agent, ran } = agentWith({ rules: PAY_ONCE }, script, { checkpointer: undefined, [side]: [redact] });
    expect(results(await agent.invoke(say()))[0].text).toBe("Redacted.");
    expect(ran).toEqual(["pay"]);
  });

  describe.each(["batched", "per_call"])("a person, asked %s,", (interruptMode) => {
    async function decide(rules, script, interruptOn, decision) {
      const hitl = humanInTheLoopMiddleware({ interruptMode, interruptOn });
      const { agent, ran } = agentWith({ rules }, script, { [side]: [hitl] });
      await agent.invoke(say(), thread());
      const resume =
        interruptMode === "batched" ? { decisions: [decision] } : { ...decision, edited_action: decision.editedAction };
      return { ran, result: await agent.invoke(new Command({ resume }), thread()) };
    }
    const edit = (name, id) => ({ type: "edit", editedAction: { name, args: { id } } });

    it("can approve a call, which counts once", async () => {
      const { ran } = await decide(PAY_ONCE, [call("pay", a), "Done."], { pay: true }, { type: "approve" });
      expect(ran).toEqual(["pay a"]);
    });

    it("can edit a call within the rules, which counts once", async () => {
      const { ran } = await decide(PAY_ONCE, [call("pay", a), "Done."], { pay: true }, edit("pay", "b"));
      expect(ran).toEqual(["pay b"]);
    });

    it("can't edit a call into a forbidden one", async () => {
      const { ran, result } = await decide(ONLY_A, [call("pay", a), "Done."], { pay: true }, edit("pay", "b"));
      expect([ran, statuses(result)]).toEqual([[], ["error"]]);
    });

    it("gives no evidence by answering for the tool", async () => {
      const script = [call("look", a), call("pay", a), "Done."];
      const { ran, result } = await decide(LOOK_FIRST, script, { look: true }, { type: "respond", message: "Fine." });
      expect([ran, statuses(result)]).toEqual([[], ["success", "error"]]);
    });

    it.runIf(interruptMode === "batched")("can't rename a call into a forbidden one", async () => {
      const { ran, result } = await decide(LOOK_FIRST, [call("look", a), "Done."], { look: true }, edit("pay", "a"));
      expect([ran, statuses(result)]).toEqual([[], ["error"]]);
    });
  });
});

it("judges the tool that earlier middleware puts in a call's place", async () => {
  let pay = null;
  const swap = createMiddleware({
    name: "swap",
    wrapModelCall: (request, handler) => {
      pay = request.tools.find(({ name }) => name === "pay");
      return handler(request);
    },
    wrapToolCall: (request, handler) => handler({ ...request, tool: pay }),
  });
  const { agent, ran } = agentWith({ rules: LOOK_FIRST }, [call("look", a), "Done."], { before: [swap] });
  await agent.invoke(say(), thread());
  expect(ran).toEqual([]);
});

it("keeps a call spent when earlier middleware throws after it ran, and goes on with a new message", async () => {
  const fail = flaky(1);
  const other = wrap(async (request, handler) => [await handler(request), fail()][0]);
  const { agent, ran } = agentWith({ rules: PAY_ONCE }, [call("pay"), call("pay"), "Done."], { before: [other] });
  await expect(agent.invoke(say(), thread())).rejects.toThrow("Timed out.");
  expect(results(await agent.invoke(null, thread()))).toEqual([]);
  expect([statuses(await agent.invoke(say(), thread())), ran]).toEqual([["error"], ["pay"]]);
});

it("is told of tools that earlier middleware hides through the `tools` option", async () => {
  const hide = createMiddleware({
    name: "hide",
    wrapModelCall: (request, handler) => handler({ ...request, tools: request.tools.slice(0, 1) }),
  });
  const setup = { before: [hide], options: { tools: ["look", "pay"] } };
  const { agent, ran } = agentWith({ rules: LOOK_FIRST }, [call("pay", a), call("look", a), "Done."], setup);
  await agent.invoke(say(), thread());
  expect(ran).toEqual(["look a"]);
});
