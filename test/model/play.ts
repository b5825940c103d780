import { isDeepStrictEqual } from "node:util";
import fc from "fast-check";

/** `PROPERTY_SEED=7 PROPERTY_RUNS=20 npx vitest run test/model` tries other cases, and 20 times as many. */
export function forAll(numRuns, arbitraries, check) {
  return fc.assert(
    fc.asyncProperty(...arbitraries, async (...values) => void (await check(...values))),
    {
      seed: Number(process.env.PROPERTY_SEED ?? 1),
      numRuns: numRuns * Number(process.env.PROPERTY_RUNS ?? 1),
      includeErrorInReport: true,
    },
  );
}

/** A property's report drops the diff of a failed `expect`, so this puts the first difference in the message. */
export function expectSameTrace(actual, expected) {
  const at = expected.findIndex((entry, index) => !isDeepStrictEqual(entry, actual[index]));
  if (at < 0 && actual.length === expected.length) return;
  throw new Error(
    `At step ${at}:\n  actual   ${JSON.stringify(actual.at(at))}\n  expected ${JSON.stringify(expected.at(at))}`,
  );
}

const CONTEXT = { ok: true, user: "u" };

/** Plays a run, and returns what there was to see after each action: the plan before it, and the engine's answer. */
export async function play(player, policy, run, firstContext = CONTEXT) {
  const clock = { now: 1_000_000 };
  const open = player(policy, clock);
  const chats = [await open("one"), await open("two")];
  let context = firstContext;
  for (const chat of chats) await chat.startTurn(undefined, "Hello.");

  const trace = [];
  for (const action of run) {
    const [chat] = chats;
    chat.setContext(context);
    if (action.do === "context") context = action.context;
    else if (action.do === "wait") clock.now += action.milliseconds;
    else if (action.do === "switch") chats.reverse();
    else if (action.do === "restart") await chat.restart?.();
    else if (action.do === "rewind") chat.rewind?.(action.back);
    else if (action.do === "turn") await chat.startTurn(action.pick, action.message);
    else {
      const { blocked, forced, mayFinish } = await chat.plan();
      const until = clock.now + (action.takes ?? 0);
      const outcome = action.do === "step" ? stepSeen(await chat.step(action)) : answerSeen(await chat.answer(action));
      clock.now = until;
      trace.push({ plan: { blocked: blocked.toSorted(), forced, mayFinish }, ...outcome });
      if (outcome.ended) await chat.startTurn(undefined, "Hello.");
    }
  }
  return trace;
}

function stepSeen({ decisions, ended }) {
  const callsOf = (fix) =>
    [...new Set(fix.map(({ tool, args = {} }) => `${tool}(${Object.entries(args).join(" ")})`))].sort();
  return {
    decisions: decisions.map(({ verdict, rules, warnings, fixes }) => ({
      verdict,
      rules,
      warnings,
      fixes: Object.fromEntries(Object.entries(fixes).map(([rule, fix]) => [rule, callsOf(fix)])),
    })),
    ended,
  };
}

function answerSeen({ status, reasons = [] }) {
  return { reasons: reasons.toSorted(), ended: status === "retry" ? undefined : status };
}
