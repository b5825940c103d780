import { readFileSync } from "node:fs";
import { describe, expect, it } from "vitest";
import { hasSharedTraces, sharedTrace } from "../../test/support/shared.ts";
import { compilePolicy } from "../policy/compile-policy.ts";
import { parsePolicy } from "../policy/parse-policy.ts";
import { check } from "./check.ts";

const tools = ["a", "b", "c", "d"];
const checked = (rules, rest = {}, options = {}) =>
  check(compilePolicy({ version: 1, rules, ...rest }), { tools, ...options });
const lines = (findings) =>
  findings.map(({ message, chain }) => [message, ...chain.map((link) => `${link.rule}: ${link.message}`)]);
const errors = (rules, rest) => lines(checked(rules, rest).errors);
const pathTo = (tool, rules, rest) =>
  checked(rules, rest, { explain: true }).paths.find((path) => path.tool === tool).turns;

describe("tools that can never run", () => {
  it("reports a cycle once, and what hangs on it, without the rules that play no part", () => {
    expect(
      errors({
        idle: { tools: "a", after: "d" },
        one: { tools: "a", after: "b" },
        two: { tools: "b", after: "a" },
        three: { tools: "c", after: "b" },
      }),
    ).toEqual([
      ["a and b can never run: the prerequisites form a cycle.", "one: a needs b first", "two: b needs a first"],
      [
        "c can never run: the prerequisites form a cycle.",
        "three: c needs b first",
        "two: b needs a first",
        "one: a needs b first",
      ],
    ]);
  });

  it("finds the glob that covers its own prerequisite", () => {
    expect(checked({ login: { tools: "*", after: "a" } }).errors.map((error) => error.tools)).toEqual([tools]);
  });

  it.each([
    [undefined, ""],
    ["id", " for the same id"],
    [{ value: "args.id", as: "prior.result.id" }, " for the same id"],
  ])("finds a prerequisite that also bans, with same: %j", (same, key) => {
    expect(
      errors({
        needs: { tools: "a", after: { tool: "b", same } },
        bans: { tools: "a", notAfter: { tool: "b", same } },
      }),
    ).toEqual([["a can never run.", `needs: a needs b${key} first`, `bans: b bans a${key}`]]);
  });

  it.each([
    ["ban each other", { x: { tools: "b", notAfter: "c" }, y: { tools: "c", notAfter: "b" } }],
    ["share too small a limit", { x: { tools: ["b", "c"], limit: 1 } }],
    [
      "void each other",
      { b: { tools: "a", after: { tool: "b", until: "c" } }, c: { tools: "a", after: { tool: "c", until: "b" } } },
    ],
  ])("finds two prerequisites that %s", (_, conflict) => {
    const rules = { b: { tools: "a", after: "b" }, c: { tools: "a", after: "c" }, ...conflict };
    const [error, ...others] = checked(rules).errors;
    expect([error.tools, others]).toEqual([["a"], []]);
    expect(error.chain.map(({ rule }) => rule).sort()).toEqual(Object.keys(rules).sort());
  });

  it("takes a tool that one rule shuts as meant, until another needs it", () => {
    const list = { tools: "*", allow: "tool in ['a', 'b']" };
    expect(checked({ list }).errors).toEqual([]);
    expect(lines(checked({ list }).warnings)).toEqual([
      ["c and d are switched off.", "list: allows no call of c or d"],
    ]);
    expect(errors({ list, needs: { tools: "a", after: "c" } })).toEqual([
      ["a can never run.", "needs: a needs c first", "list: allows no call of c"],
    ]);
  });
});

describe("turns that can never finish", () => {
  it("finds a required tool with no quota", () => {
    expect(errors({ none: { tools: "a", limit: 0 } }, { finish: { requires: "a" } })).toEqual([
      ["No turn can ever finish.", "finish.requires: a must succeed in each turn", "none: allows no call of a"],
    ]);
  });

  it("finds a step cap below the required path, counting thoughts and batches", () => {
    const rules = { b: { tools: "a", after: "b" }, c: { tools: "a", after: "c" }, think: { tools: "a", think: true } };
    expect(errors(rules, { finish: { requires: "a", maxSteps: 3 } })).toEqual([]);
    expect(errors(rules, { finish: { requires: "a", maxSteps: 2 } })).toEqual([
      [
        "The first turn can never finish: that takes at least 3 steps.",
        "finish.requires: a must succeed in each turn",
        "b: a needs b first",
        "think: a needs a thought in the step before",
        "finish.maxSteps: a turn has at most 2 steps with calls",
      ],
    ]);
  });

  it("finds a required tool that must wait for the user", () => {
    const rules = { seen: { tools: "a", after: { tool: "b", earlierTurn: true } } };
    expect(errors(rules, { finish: { requires: "a" } })[0][0]).toBe("The first turn can never finish.");
  });

  it("finds a debt that paying incurs again", () => {
    expect(errors({ test: { tools: "*", followedBy: "d" } })).toEqual([
      [
        "A turn in which a, b, c or d runs can never finish.",
        "test: a, b or c must be followed by d before the turn ends, and so must d itself",
      ],
    ]);
  });

  it("warns of a required tool whose limit no turn refills", () => {
    const finish = { requires: "a" };
    expect(checked({ once: { tools: "a", limit: 1 } }, { finish })).toMatchObject({
      errors: [],
      warnings: [{ code: "runs-out" }],
    });
    expect(checked({ once: { tools: "a", limit: { max: 1, scope: "turn" } } }, { finish }).warnings).toEqual([]);
  });
});

describe("sound policies", () => {
  const needs = { tools: "a", after: "b" };
  it.each([
    ["a cycle with a way in", { one: { tools: "a", after: { tool: ["b", "c"] } }, two: { tools: "b", after: "a" } }],
    ["a cycle under a condition", { needs, two: { tools: "b", when: "args.n > 1", after: "a" } }],
    ["a cycle on trial", { needs, two: { tools: "b", after: "a", mode: "warn" } }],
    ["a function", { needs, two: { tools: "b", allow: ({ context }) => context.ok } }],
    ["a ban that can be lifted", { needs, ban: { tools: "a", notAfter: { tool: "b", until: "c" } } }],
    ["a ban that ends with the turn", { needs, ban: { tools: "a", notAfter: { tool: "b", scope: "turn" } } }],
    ["a ban on some results", { needs, ban: { tools: "a", notAfter: { tool: "b", where: "prior.result.secret" } } }],
    ["a ban on another entity", { needs, ban: { tools: "a", notAfter: { tool: "b", same: "id" } } }],
    ["a limit for each key", { needs, once: { tools: ["a", "b"], limit: { max: 1, per: "id" } } }],
    ["a rate", { needs, once: { tools: ["a", "b"], limit: { max: 1, within: "1m", scope: "conversation" } } }],
  ])("raises no alarm for %s", (_, rules) => {
    expect(checked(rules)).toMatchObject({ errors: [], warnings: [] });
  });

  it.skipIf(!hasSharedTraces).each(["airline", "retail"])("passes the %s policy with its real tools", (domain) => {
    const policy = parsePolicy(readFileSync(sharedTrace(`policies/${domain}.yaml`), "utf8"));
    const tools = JSON.parse(readFileSync(sharedTrace(`domains/${domain}-tools.json`), "utf8"));
    const { errors, warnings } = check(policy, { tools });
    expect([...errors, ...warnings.filter(({ code }) => code !== "uncovered")]).toEqual([]);
  });
});

describe("names", () => {
  it("reports unknown tools, globs and arguments with their places, and no dead end on top", () => {
    const text =
      "version: 1\nrules:\n  one: { tools: pay, after: lookpu }\n  two: { tools: pay, allow: args.amuont < 5 }\n  three: { tools: 'pai*', limit: 1 }\n";
    const pay = { name: "pay", input_schema: { type: "object", properties: { amount: {} } } };
    const report = check(parsePolicy(text, { file: "p.yaml" }), { tools: [pay, "lookup"] });
    expect(
      report.errors.map(({ code, file, line, message }) => [code, file, line, message.match(/mean "(\w+)"/)[1]]),
    ).toEqual([
      ["unknown-name", "p.yaml", 3, "lookup"],
      ["unknown-name", "p.yaml", 4, "amount"],
      ["unknown-name", "p.yaml", 5, "pay"],
    ]);
  });

  it("warns of a tool that no pick offers", () => {
    const select = { groups: { one: { about: "one", tools: "a" } }, always: "c" };
    expect(checked({ needs: { tools: "a", after: "b" } }, { select }).warnings).toMatchObject([
      { code: "never-picked", tools: ["d"] },
    ]);
  });
});

describe("paths", () => {
  it("batches what is independent, and keeps the alternative named first", () => {
    expect(pathTo("a", { one: { tools: "a", after: { tool: ["c", "b"] } }, two: { tools: "a", after: "d" } })).toEqual([
      [["c", "d"], ["a"]],
    ]);
  });

  it("goes through the first tool, a thought, a lifted ban and the user's reply", () => {
    const rules = {
      first: { tools: "d", first: "conversation" },
      seen: { tools: "a", after: { tool: "b", earlierTurn: true } },
      think: { tools: "a", think: true },
    };
    expect(pathTo("a", rules)).toEqual([
      [["d"], ["b"]],
      [["think"], ["a"]],
    ]);
    expect(
      pathTo("a", { needs: { tools: "a", after: "b" }, ban: { tools: "a", notAfter: { tool: "b", until: "c" } } }),
    ).toEqual([[["b"], ["c"], ["a"]]]);
  });

  it("takes several first rules one at a time", () => {
    const rules = {
      one: { tools: "a", first: "turn" },
      two: { tools: ["a", "b"], first: "turn" },
      three: { tools: "c", first: "turn" },
    };
    expect(pathTo("b", rules)).toEqual([[["a"], ["c"], ["b"]]]);
  });

  it("says when a first rule must lapse", () => {
    const { paths } = checked(
      { one: { tools: "a", first: "turn" }, off: { tools: "a", allow: false } },
      {},
      { explain: true },
    );
    expect(paths.find(({ tool }) => tool === "b")).toMatchObject({ turns: [[["b"]]], needsLapse: true });
  });

  it("has none to a dead tool", () => {
    expect(pathTo("a", { self: { tools: "a", after: "a" } })).toBeNull();
  });
});

describe("large policies", () => {
  const many = (count) => Array.from({ length: count }, (_, index) => `t${index}`);
  const rulesFor = (names, rule) => Object.fromEntries(names.map((name, index) => [name, rule(name, index)]));

  it("finds one conflict among 300 prerequisites", () => {
    const rules = {
      ...rulesFor(many(300), (name) => ({ tools: "a", after: name })),
      ban: { tools: "a", notAfter: "t7" },
    };
    const report = checked(rules, {}, { tools: ["a", ...many(300)] });
    expect(report.errors.map(({ chain }) => chain.map(({ rule }) => rule))).toEqual([["t7", "ban"]]);
  });

  it("says so when it gives up", () => {
    const rules = { ...rulesFor(many(40), (name) => ({ tools: "a", after: name })), few: { tools: "t*", limit: 39 } };
    expect(checked(rules, {}, { tools: ["a", ...many(40)] })).toMatchObject({
      errors: [],
      warnings: [{ code: "undecided", tools: ["a"] }],
    });
  });
});

it("draws names as text", () => {
  const odd = 'x"]-->end<b>';
  const { graph } = checked({ once: { tools: "*", limit: 1 } }, {}, { tools: [odd], graph: true });
  expect(graph).toBe('flowchart LR\n  t0["x#34;#93;--#62;end#60;b#62;<br>once: limit 1"]');
});

describe("facts", () => {
  const facts = { one: { from: "b", key: "id" }, two: { from: "c" } };
  const both = { tools: "a", allow: "one[args.id].ok && two.ok" };

  it("are prerequisites where no call can pass without them", () => {
    expect(pathTo("a", { both }, { facts })).toEqual([[["b", "c"], ["a"]]]);
    expect(pathTo("a", { r: { tools: "a", limit: { max: "two.most" } } }, { facts })).toEqual([[["c"], ["a"]]]);
    expect(pathTo("a", { r: { tools: "a", allow: "one[args.id].ok || two.ok" } }, { facts })).toEqual([[["a"]]]);
  });

  it("show a lookup that can never run", () => {
    expect(errors({ own: { tools: "*", allow: "args.user == two.id" } }, { facts })).toEqual([
      [
        expect.stringMatching(/can never run: the prerequisites form a cycle/),
        expect.stringContaining("needs the fact two, from c"),
      ],
    ]);
  });

  it("must come from a tool that the agent has", () => {
    expect(errors({ both }, { facts: { ...facts, two: { from: "cc" } } })).toEqual([
      [expect.stringContaining('no tool "cc"')],
    ]);
  });

  it("and `let` are reported if no rule reads them", () => {
    const sections = { facts, let: { used: "two.ok", idle: "one['x']" } };
    const { warnings } = checked({ r: { tools: "a", allow: "used" } }, sections);
    expect(lines(warnings.filter(({ code }) => code === "unused-name"))).toEqual([
      ['No rule reads the fact "one".'],
      ['No rule reads "idle".'],
    ]);
  });

  it("get the hint about `readOnly`", () => {
    expect(checked({ both }, { facts, readOnly: "c" }).hints).toMatchObject([{ code: "could-mend", tools: ["b"] }]);
  });
});
