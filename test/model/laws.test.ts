import fc from "fast-check";
import { describe, expect, it } from "vitest";
import { storePlayer } from "./conversation-player.ts";
import { expectSameTrace, forAll, play } from "./play.ts";
import { policies } from "./random-policies.ts";
import { endings, runs } from "./random-runs.ts";

/* The laws as they are worded, held against live conversations. The model plays no part here. */

const OK = { output: '{"id":"x","fine":true}' };
const ARGS = { id: "x", n: 1 };
const call = (tool, ending = OK, args = tool === "think" ? { thought: "Hmm." } : ARGS) => ({
  tool,
  args,
  ending,
  approved: true,
});
const step = (...calls) => ({ do: "step", calls, truncated: false, order: [0, 0, 0, 0], takes: 0 });
const ANSWER = { do: "answer", text: "Done." };
const pick = fc.constantFrom;
const unsuccessful = pick(
  { output: "no", failed: true },
  { thrown: "timed out" },
  { output: "Error" },
  { output: "no", isError: true },
  { output: '{"error":"no"}' },
);
const same = pick(undefined, "id", ["id", "n"], { value: "args.id", as: "prior.args.id" });

/** Steps that touch no rule: lookups of `get_b` with any ending, and restarts. */
const noise = fc.array(
  fc.oneof(
    endings.map((ending) => step(call("get_b", ending))),
    fc.constant({ do: "restart" }),
  ),
  { maxLength: 3 },
);

/** Whether the last call of the run, or its closing answer, got through under one rule. */
async function getsThrough(rule, run, context) {
  const policy = JSON.parse(
    JSON.stringify({ version: 1, name: "laws", failure: "text.startsWith('Error')", rules: { rule } }),
  );
  const { decisions, ended } = (await play(storePlayer, policy, run, context)).at(-1);
  return decisions ? decisions.at(-1).verdict === "allow" : ended === "final";
}

describe("permission needs a success from an earlier step", () => {
  /** A rule that `get_a` opens, what comes before, and what it opens. */
  const permissions = fc.oneof(
    same.map((same) => [{ tools: "pay", after: { tool: "get_a", same } }, [], step(call("pay"))]),
    same.map((same) => [
      { tools: "pay", notAfter: { tool: "send", until: "get_a", same } },
      [step(call("send"))],
      step(call("pay")),
    ]),
    pick(undefined, "id").map((same) => [
      { tools: "pay", followedBy: { tool: "get_a", same } },
      [step(call("pay"))],
      ANSWER,
    ]),
  );

  it("for evidence, lifting a ban and paying a debt", () =>
    forAll(60, [permissions, unsuccessful, noise], async ([rule, before, guarded], ending, between) => {
      const after = (key) => getsThrough(rule, [...before, key, ...between, guarded]);
      expect(await after(step(call("get_a")))).toBe(true);
      expect(await after(step(call("get_a", ending)))).toBe(false);
      expect(await after({ ...step(call("get_a")), truncated: true })).toBe(false);
      const sameBatch =
        guarded === ANSWER ? [step(call("pay"), call("get_a")), ANSWER] : [...before, step(call("get_a"), call("pay"))];
      expect(await getsThrough(rule, [...between, ...sameBatch])).toBe(false);
    }));

  it("for thoughts", () =>
    forAll(20, [noise], async (before) => {
      const after = (...run) => getsThrough({ tools: "pay", think: true }, [...before, ...run]);
      expect(await after(step(call("think")), step(call("pay")))).toBe(true);
      expect(await after(step(call("think"), call("pay")))).toBe(false);
      expect(await after(step(call("think", OK, { thought: " " })), step(call("pay")))).toBe(false);
    }));
});

describe("prohibition needs only admission", () => {
  /** A rule under which `send` shuts `pay`, and whether a failure of `send` takes that back. */
  const prohibitions = fc.oneof(
    same.map((same) => [{ tools: "pay", notAfter: { tool: "send", same } }, true]),
    same.map((same) => [{ tools: "pay", after: { tool: "get_a", until: "send", same } }, true]),
    same.map((same) => [{ tools: ["pay", "send"], after: { tool: "get_a", consume: true, same } }, false]),
    fc
      .record({
        count: pick("attempts", "successes"),
        scope: pick("turn", "conversation", "shared"),
        per: pick(undefined, "id"),
        sum: pick(undefined, "args.n"),
      })
      .map((limit) => [{ tools: ["pay", "send"], limit: { max: 1, ...limit } }, limit.count === "successes"]),
  );

  it("counts at once, outlasts an unknown outcome, and yields to a failure only where the rule says so", () =>
    forAll(80, [prohibitions, endings, noise], async ([rule, takenBack], ending, between) => {
      const after = (...run) => getsThrough(rule, [step(call("get_a")), ...run]);
      const later = [...between, step(call("pay"))];
      expect(await after(...later)).toBe(true);
      expect(await after(step(call("send", ending), call("pay")))).toBe(false);
      expect(await after(step(call("send", { thrown: "timed out" })), ...later)).toBe(false);
      expect(await after(step(call("send", { output: "no", failed: true })), ...later)).toBe(takenBack);
    }));
});

describe("an error never unlocks", () => {
  const rules = [
    { allow: "args.n < 5" },
    { allow: "args.n < 5 || args.n >= 5" },
    { when: "args.n > 5", allow: "false" },
    { when: "args.n > 5", approve: true },
    { limit: { max: 9, sum: "args.n" } },
    { after: { tool: "get_a", where: "args.n <= prior.args.n" } },
  ];
  const keyed = [
    { limit: { max: 9, per: "n" } },
    { after: { tool: "get_a", same: "n" } },
    { notAfter: { tool: "send", same: "n" } },
    { followedBy: { tool: "send", same: "n" } },
  ];
  const noKey = fc.oneof(pick(undefined, null, [], [[1]], [null]), fc.dictionary(fc.string(), fc.integer()));
  const cases = fc.oneof(
    fc.tuple(pick(...rules), fc.oneof(noKey, fc.string(), fc.boolean())),
    fc.tuple(pick(...keyed), noKey),
  );

  it("when an argument is missing or of the wrong type", () =>
    forAll(100, [cases, noise], async ([rule, n], between) => {
      const paying = (args) =>
        getsThrough({ tools: "pay", ...rule }, [step(call("get_a")), ...between, step(call("pay", OK, args))]);
      expect(await paying(ARGS)).toBe(true);
      expect(await paying(JSON.parse(JSON.stringify({ n })))).toBe(false);
    }));

  it("when the context or a result is anything but the boolean asked for", () =>
    forAll(60, [fc.jsonValue({ maxDepth: 1 }).filter((value) => typeof value !== "boolean")], async (odd) => {
      for (const ok of [odd, true]) {
        const looked = [step(call("get_a", { output: JSON.stringify({ fine: ok }) })), step(call("pay"))];
        expect(await getsThrough({ tools: "pay", allow: "context.ok" }, looked, { ok })).toBe(ok === true);
        expect(await getsThrough({ tools: "pay", after: { tool: "get_a", where: "prior.result.fine" } }, looked)).toBe(
          ok === true,
        );
      }
      const read = (ok) => [step(call("get_a", { output: JSON.stringify({ fine: ok }) })), step(call("pay"))];
      const ban = { tools: "pay", notAfter: { tool: "get_a", where: "prior.result.fine" } };
      expect([await getsThrough(ban, read(odd)), await getsThrough(ban, read(false))]).toEqual([false, true]);
    }));
});

it("the order in which a batch finishes changes nothing", () =>
  forAll(200, [fc.oneof(policies(), policies(), policies(["facts"])), runs], async (policy, run) => {
    const ordered = (order) => run.map((action) => ({ ...action, order }));
    const forwards = await play(storePlayer, policy, ordered([0, 1, 2, 3]));
    expectSameTrace(await play(storePlayer, policy, ordered([3, 2, 1, 0])), forwards);
    expectSameTrace(await play(storePlayer, policy, run), forwards);
  }));
