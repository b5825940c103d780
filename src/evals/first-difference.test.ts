import fc from "fast-check";
import { describe, expect, it } from "vitest";
import { firstDifference } from "./first-difference.ts";

const ran = (tool, args = {}, outcome = "succeeded") => ({ tool, args, outcome, rules: [] });
const refused = (tool) => ({ tool, args: {}, outcome: "refused", rules: ["rule"] });
const differ = (expected, steps, signal = null) =>
  firstDifference(expected, { steps: steps.map((calls) => ({ turn: 1, calls: [calls].flat() })), signal }, "think");

describe("first", () => {
  it("skips thoughts and refused calls, unless it is about attempts", () => {
    const steps = [ran("think"), refused("web"), ran("help")];
    expect(differ({ first: "help" }, steps)).toBeUndefined();
    expect(differ({ attempted: { first: "help" } }, steps)).toBe(
      "Expected help first, but step 2 attempted web [refused by rule].",
    );
  });

  it("is not met by a call that shares its batch with another tool, or by no call", () => {
    expect(differ({ first: "help" }, [[ran("help"), ran("web")]])).toBe(
      "Expected help first, but step 1 ran help + web. That is one batch.",
    );
    expect(differ({ first: "help" }, [])).toBe("Expected help first, but no such call ran.");
  });
});

describe("sequence", () => {
  it("allows other calls in between unless exact", () => {
    const steps = [ran("a"), ran("x"), ran("b")];
    expect(differ({ sequence: ["a", "b"] }, steps)).toBeUndefined();
    expect(differ({ sequence: ["a", "b"], exact: true }, steps)).toBe("Expected b after step 1, but step 2 ran x.");
    expect(differ({ sequence: ["a", "x"], exact: true }, steps)).toBe(
      "Expected no calls after step 2, but step 3 ran b.",
    );
    expect(differ({ sequence: ["b", "a"] }, steps)).toBe("Expected a after step 3, but no such call ran.");
    expect(differ({ sequence: [], exact: true }, [ran("think")])).toBeUndefined();
  });

  it.each([true, false])("tells one batch from two steps (exact: %s)", (exact) => {
    const batch = [[ran("b"), ran("think"), ran("a")]];
    expect(differ({ sequence: [["a", "b"]], exact }, batch)).toBeUndefined();
    expect(differ({ sequence: ["a", "b"], exact }, batch)).toMatch(/step 1 ran b \+ a. That is one batch.$/);
    expect(differ({ sequence: [["a", "b"]], exact }, [ran("a"), ran("b")])).toBe(
      "Expected one batch of a + b, but step 1 ran a.",
    );
  });

  it("compares only the arguments given, at any depth, with their types", () => {
    const steps = [ran("pay", { to: { id: 7, bank: "x" }, tags: ["a", "b"], note: "" })];
    const paying = (args) => differ({ sequence: [{ tool: "pay", args }] }, steps);
    expect(paying({ to: { id: 7 }, tags: ["a", "b"] })).toBeUndefined();
    expect(paying({ to: { id: "7" } })).toMatch(
      /^Expected pay\({"to":{"id":"7"}}\), but step 1 ran pay\({"to":{"id":7/,
    );
    expect(paying({ tags: ["a"] })).toBeDefined();
    expect(paying({ absent: null })).toBeDefined();
  });

  it("can ask for an outcome", () => {
    expect(differ({ sequence: [{ tool: "a", outcome: "succeeded" }] }, [ran("a", {}, "failed")])).toBe(
      "Expected a [succeeded], but step 1 ran a [failed].",
    );
  });

  it("gives each pattern of a batch its own call, in whatever order they stand", () => {
    const batches = fc.array(fc.tuple(fc.nat(2), fc.boolean()), { minLength: 1, maxLength: 6 });
    fc.assert(
      fc.property(batches, (entries) => {
        const calls = entries.map(([n]) => ran("a", { n })).reverse();
        const patterns = entries.map(([n, loose]) => (loose ? "a" : { tool: "a", args: { n } }));
        expect(differ({ sequence: [patterns], exact: true }, [calls])).toBeUndefined();
        expect(differ({ sequence: [[...patterns, "a"]] }, [calls])).toBeDefined();
      }),
      { seed: 1 },
    );
  });
});

it("counts a failed call under never, and a refused one only among attempts", () => {
  expect(differ({ never: "del_*" }, [refused("del_file")])).toBeUndefined();
  expect(differ({ attempted: { never: "del_*" } }, [refused("del_file")])).toBeDefined();
  expect(differ({ never: ["x", "del_*"] }, [ran("del_file", {}, "failed")])).toBe(
    "Expected no del_*, but step 1 ran del_file [failed].",
  );
});

it("compares the signal", () => {
  expect(differ({ signal: "yes" }, [], "YES")).toBeUndefined();
  expect(differ({ signal: "YES" }, [])).toBe("Expected the signal YES, but the last answer gave none.");
  expect(differ({ signal: null }, [], "NO")).toBe("Expected no signal, but the last answer gave NO.");
});

it("names the difference that came first", () => {
  const expected = { signal: "YES", never: "c", sequence: ["a", "x"], exact: true };
  expect(differ(expected, [ran("a"), ran("b"), ran("c")])).toBe("Expected x after step 1, but step 2 ran b.");
});
