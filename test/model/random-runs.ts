import fc from "fast-check";
import { THINK } from "./expressions.ts";
import { sometimes, TOOLS } from "./random-policies.ts";
import { EMAIL } from "./rules.ts";

const { constantFrom: pick, constant } = fc;

const mostly = (usual, rare, odds = 8) =>
  fc.oneof({ weight: odds - 1, arbitrary: usual }, { weight: 1, arbitrary: rare });

const args = mostly(
  pick({ id: "x", n: 0.5 }, { id: "x", n: 0.5 }, { id: "y", n: 0.5 }),
  fc.record(
    { id: pick("x", "y", 7, "7", ["x", "y"], [], null, "__proto__", EMAIL), n: pick(0.1, 0.2, 0.7, 1, 0, -1) },
    { requiredKeys: [], noNullPrototype: true },
  ),
  5,
);

const result = (id, fine) => ({ output: JSON.stringify({ id, fine }) });

export const endings = mostly(
  pick(result("x", true), result("x", true), result("y", true), result("x", false), result(["x", "y"], true)),
  pick(
    { output: "no", failed: true },
    { output: "no", isError: true },
    { output: "Error: not found" },
    { output: '{"error":"not found"}' },
    { thrown: "timed out" },
    { output: "Error" },
    { thrown: "Error" },
    { output: "ok" },
  ),
  4,
);

const calls = mostly(
  fc.record({
    tool: mostly(pick(...TOOLS), constant("typo"), 40),
    args,
    ending: endings,
    approved: pick(true, true, false),
  }),
  fc.record({
    tool: constant(THINK),
    args: mostly(constant({ thought: "Hmm." }), constant({ thought: " " })),
    ending: constant({ output: "Noted." }),
  }),
);

const rarely = mostly(constant(false), constant(true), 25);

const steps = fc.record({
  do: constant("step"),
  calls: mostly(
    fc.oneof(fc.tuple(calls), fc.array(calls, { minLength: 1, maxLength: 4 })),
    calls.map((call) => [call, call, call, call]),
    20,
  ),
  truncated: rarely,
  /** Sorting the positions by these gives the order in which the calls run. */
  order: fc.array(fc.nat(3), { minLength: 4, maxLength: 4 }),
  /** The process restarts after the calls are judged, and before any is approved or run. */
  restarts: mostly(constant(false), constant(true)),
  takes: mostly(constant(0), constant(25_000)),
});

export const contexts = mostly(
  pick({ ok: true, user: "u" }, { ok: true, user: "v" }, { ok: false, user: "u" }),
  pick({}, { ok: "true", user: null }),
);

const actions = fc.oneof(
  { weight: 20, arbitrary: steps },
  { weight: 4, arbitrary: fc.record({ do: constant("again"), last: pick(1, 1, 2) }) },
  {
    weight: 3,
    arbitrary: fc.record({
      do: constant("answer"),
      text: pick(
        "DONE: YES",
        "DONE: YES",
        "Maybe.",
        " ",
        "<think>DONE: YES",
        "Hm.</think>DONE: YES",
        "<function=get_a>{}",
      ),
      truncated: rarely,
      malformed: rarely,
      stopped: rarely,
    }),
  },
  {
    weight: 3,
    arbitrary: fc.record({
      do: constant("turn"),
      message: pick("Yes, X.", "No, y and 7.", "Yes.", "xy"),
      pick: sometimes(fc.shuffledSubarray(["one", "two", "other", ...TOOLS]), 2),
    }),
  },
  { weight: 2, arbitrary: fc.record({ do: constant("wait"), milliseconds: pick(30_000, 60_000, 61_000) }) },
  { weight: 2, arbitrary: fc.record({ do: constant("restart") }) },
  { weight: 1, arbitrary: fc.record({ do: constant("context"), context: contexts }) },
  { weight: 1, arbitrary: fc.record({ do: constant("switch") }) },
);

/** What the user, the model and the tools do, whatever the policy says. A turn that ends is followed by a new one. */
export const runs = fc.array(actions, { maxLength: 25, size: "max" }).map((drawn) => {
  const run = [];
  // Models loop, and chance alone would rarely make one.
  for (const action of drawn)
    run.push(...(action.do === "again" ? [...run.slice(-action.last), ...run.slice(-action.last)] : [action]));
  return run;
});
