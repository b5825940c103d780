import fc from "fast-check";
import { describe, expect, it } from "vitest";
import { checkpointPlayer, objectPlayer, storePlayer } from "./conversation-player.ts";
import { withFunctions } from "./expressions.ts";
import { expectSameTrace, forAll, play } from "./play.ts";
import { modelPlayer, replayPlayer } from "./players.ts";
import { policies } from "./random-policies.ts";
import { contexts, runs } from "./random-runs.ts";

/** Rules of a few kinds get in each other's way more often than rules of all. */
const MIXES = [
  ["after"],
  ["notAfter"],
  ["limit", "approve"],
  ["first", "first", "after", "allow", "limit"],
  ["think", "followedBy", "maxRepeats"],
];

const asWritten = (policy) => policy;
const unshared = (policy) => JSON.parse(JSON.stringify(policy).replaceAll('"shared"', '"conversation"'));

describe.each([
  ["a replay", replayPlayer, asWritten],
  ["a conversation with no store", objectPlayer, unshared],
  ["a conversation in a store", storePlayer, asWritten],
  ["a conversation in a checkpoint and a store", checkpointPlayer, asWritten],
])("%s agrees with the model", (_, player, adapt) => {
  /** Returns the ids and codes that refused something. */
  async function compare(numRuns, kinds) {
    const refusers = new Set();
    await forAll(numRuns, [policies(kinds).map(adapt), runs, contexts], async (policy, run, context) => {
      const expected = await play(modelPlayer, policy, run, context);
      expectSameTrace(await play(player, policy, run, context), expected);
      for (const id of expected.flatMap((entry) => entry.reasons ?? entry.decisions.flatMap(({ rules }) => rules))) {
        for (const name of policy.rules[id] ? Object.keys(policy.rules[id]) : [id]) refusers.add(name);
      }
    });
    return [...refusers];
  }

  it("on any policy", async () => {
    const reached = [
      "allow",
      "noPii",
      "select.other",
      "call.truncated",
      "finish.capped",
      "finish.requires",
      "think.incomplete",
    ];
    expect(await compare(200)).toEqual(expect.arrayContaining(reached));
  });

  it("on rules that read facts", async () => {
    const reached = ["allow", "when", "limit", "after", "origin"];
    expect(await compare(150, ["facts", "facts", "facts", "facts", "first", "approve"])).toEqual(
      expect.arrayContaining(reached),
    );
  });

  it.each(MIXES.map((kinds) => [kinds]))("on rules of the kinds %j", async (kinds) => {
    expect(await compare(80, kinds)).toEqual(expect.arrayContaining(kinds));
  });
});

it("time travel gives back no quota and lifts no ban", () => {
  const lasting = ({ rules, calls }) => ({
    version: 1,
    name: "random",
    calls,
    finish: { maxRefusals: 1000, retries: 1000 },
    rules: JSON.parse(JSON.stringify(rules), (key, value) =>
      key === "until" ? undefined : value === "turn" ? "conversation" : value,
    ),
  });
  const rewinds = fc.array(fc.record({ at: fc.nat(25), back: fc.integer({ min: 1, max: 4 }) }), {
    minLength: 1,
    maxLength: 4,
  });
  return forAll(200, [policies(["limit", "notAfter"]).map(lasting), runs, rewinds], async (policy, run, jumps) => {
    const rewound = jumps.reduce((actions, { at, back }) => actions.toSpliced(at, 0, { do: "rewind", back }), run);
    expectSameTrace(await play(checkpointPlayer, policy, rewound), await play(modelPlayer, policy, run));
  });
});

// What a function reads can't be told, so `first` and `select` do not count its facts' lookups as they do for CEL.
it.each([
  ["", 200, policies()],
  [" with facts", 80, policies(["facts"], { select: fc.constant(undefined) })],
])("functions decide as CEL does%s", (_, numRuns, written) => {
  const functionPlayer = (policy, clock) => storePlayer(withFunctions(policy), clock);
  // The fix's arguments are read from the text of `as`, which a function does not have.
  const withoutFixes = (trace) =>
    JSON.parse(JSON.stringify(trace, (key, value) => (key === "fixes" ? undefined : value)));
  return forAll(numRuns, [written, runs, contexts], async (policy, run, context) => {
    const traces = [await play(functionPlayer, policy, run, context), await play(modelPlayer, policy, run, context)];
    expectSameTrace(...traces.map(withoutFixes));
  });
});
