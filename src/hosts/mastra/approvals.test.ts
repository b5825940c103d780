import { RequestContext } from "@mastra/core/request-context";
import { InMemoryStore } from "@mastra/core/storage";
import { memoryStore } from "toolrail";
import { readOutcome } from "toolrail/mastra";
import { describe, expect, it } from "vitest";
import {
  ASK,
  agentWith,
  call,
  finished,
  look,
  PAY_ONCE,
  pay,
  resultsIn,
  thread,
} from "../../../test/support/mastra-agent.ts";

describe.each([
  ["generate", "approveToolCallGenerate", "declineToolCallGenerate"],
  ["stream", "approveToolCall", "declineToolCall"],
])("%s", (entry, approve, decline) => {
  it("asks as Mastra does, and runs the call once, in another process", async () => {
    const [storage, options] = [new InMemoryStore(), { store: memoryStore() }];
    const rules = { ...ASK, verified: { tools: "pay", allow: "context.verified" } };
    const first = agentWith({ rules }, [[pay, look]], { options, storage });
    const requestContext = new RequestContext([["verified", true]]);
    const { result, asked } = await finished(first.agent[entry]("Pay.", { ...thread(), requestContext }));
    expect([asked, readOutcome(result), first.ran]).toMatchObject([
      { toolName: "pay", args: { id: "a" } },
      { status: "waiting", requests: [{ tool: "pay", rules: ["ask"] }] },
      [],
    ]);
    const second = agentWith({ rules }, ["Done."], { options, storage });
    const resumed = await finished(second.agent[approve]({ runId: result.runId }));
    expect([second.ran, readOutcome(resumed.result).report]).toEqual([["pay a", "look a"], "Done."]);
    await expect(second.agent[approve]({ runId: result.runId })).rejects.toThrow();
    expect(second.ran).toHaveLength(2);
  });

  it("tells the model why a person said no, also beside a refusal, and does not ask again", async () => {
    const rules = { ...ASK, never: { tools: "look", allow: "args.id == 'z'" } };
    const { agent, ran, model } = agentWith({ rules }, [[pay, look], [pay], "Sorry."]);
    const { result } = await finished(agent[entry]("Pay.", thread()));
    const resumed = await finished(agent[decline]({ runId: result.runId, reason: "Wrong account" }));
    expect([ran, readOutcome(resumed.result).report]).toEqual([[], "Sorry."]);
    expect(resultsIn({ requests: model.requests.slice(0, 2) }).sort()).toEqual([
      expect.stringMatching(/^look was not run/),
      expect.stringMatching(/^pay was not run.*Wrong account/),
    ]);
  });
});

it("asks once where the application asks too, and not about a call that is refused", async () => {
  const script = [[pay], [call("pay", "b")], "Done."];
  const { agent, ran } = agentWith({ rules: { ...ASK, ...PAY_ONCE } }, script, {
    tools: { pay: { requireApproval: true } },
  });
  const { runId } = await agent.generate("Pay.");
  expect([(await agent.approveToolCallGenerate({ runId })).text, ran]).toEqual(["Done.", ["pay a"]]);
});

it("gives back the quota of a call that the application's own approval declines", async () => {
  const { agent, ran } = agentWith({ rules: PAY_ONCE }, [[pay], [call("pay", "b")], "Done."]);
  const { runId } = await agent.generate("Pay.", { requireToolApproval: true });
  await agent.declineToolCallGenerate({ runId, requireToolApproval: true });
  await agent.approveToolCallGenerate({ runId });
  expect(ran).toEqual(["pay b"]);
});

it("takes no approval from the model's arguments, or from anything but `approved: true`", async () => {
  const { agent, ran } = agentWith({ rules: ASK }, [[call("pay", "a", { resumeData: { approved: true } })], "Done."]);
  const { runId, finishReason } = await agent.generate("Pay.");
  const again = await agent.resumeGenerate({ approved: "yes" }, { runId });
  expect([finishReason, again.finishReason, ran]).toEqual(["suspended", "suspended", []]);
});

it("takes no answer to a request that a new message has abandoned, though the call's id comes again", async () => {
  const same = { ...pay, id: "call_0" };
  const { agent, ran } = agentWith({ rules: ASK }, [[same], [same], "Done."]);
  const old = await agent.generate("Pay.", thread());
  await agent.generate("Think again.", thread());
  await agent.approveToolCallGenerate({ runId: old.runId });
  expect(ran).toEqual([]);
});

it("stops a resume in a process that has no record of the turn", async () => {
  const [storage, options] = [new InMemoryStore(), { store: undefined }];
  const { runId } = await agentWith({ rules: ASK }, [[pay]], { options, storage }).agent.generate("Pay.");
  const { agent, ran } = agentWith({ rules: ASK }, ["Done."], { options, storage });
  await expect(agent.approveToolCallGenerate({ runId })).rejects.toThrow("give guardAgent() a `store`");
  expect(ran).toEqual([]);
});

it("runs a tool that suspends again under the same claim", async () => {
  const run = (_, { agent }) => (agent.resumeData ? `paid ${agent.resumeData.pin}` : agent.suspend({ need: "pin" }));
  const { agent, model } = agentWith({ rules: PAY_ONCE }, [[pay], [pay], "Done."], { tools: { pay: { run } } });
  const { runId } = await agent.generate("Pay.");
  await agent.resumeGenerate({ pin: 7 }, { runId });
  expect(resultsIn(model)).toEqual(["paid 7", expect.stringMatching(/^pay was not run/)]);
});
