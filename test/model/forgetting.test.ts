import { expect, it } from "vitest";
import { previewer } from "../../src/engine/lookups.ts";
import { LoadedValues } from "../../src/rules/loaded-values.ts";
import { scratchMemory } from "../../src/rules/memory.ts";
import { forAll, play } from "./play.ts";
import { LOADED, replayPlayer } from "./players.ts";
import { policies } from "./random-policies.ts";
import { runs } from "./random-runs.ts";

const STRICTNESS = ["allow", "ask", "refuse"];
const DROPPED = /^(evidence\.|first-seen\.|user-text$)/;

it("dropping any entry never turns a refusal into an allow", async () => {
  let stricter = 0;
  const compare = ({ memory, context }, ruleIndex, calls, now) => {
    const verdictsIn = (seen) => {
      const preview = previewer(ruleIndex, seen, context, new Date(now), undefined, new LoadedValues(LOADED));
      return calls.map((call) => STRICTNESS.indexOf(preview(call).verdict));
    };
    const whole = verdictsIn(scratchMemory(memory));
    for (const [id, cells] of [...memory.lasting, ...memory.thisTurn].filter(([id]) => DROPPED.test(id))) {
      for (const key of cells.keys()) {
        const without = scratchMemory(memory);
        without.set({ id }, key, undefined);
        for (const [position, verdict] of verdictsIn(without).entries()) {
          expect(verdict, `without ${id}/${key}`).toBeGreaterThanOrEqual(whole[position]);
          if (verdict > whole[position]) stricter++;
        }
      }
    }
  };
  const player = (policy, clock) => replayPlayer(policy, clock, compare);
  await forAll(250, [policies(["facts", "facts", "facts", "after", "first"]), runs], (policy, run) =>
    play(player, policy, run),
  );
  expect(stricter).toBeGreaterThan(20);
});
