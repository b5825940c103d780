import { describe, expect, it } from "vitest";
import { definePolicy, memoryStore, openConversation, parsePolicy } from "../../index.ts";

const tools = ["get_order", "get_user", "update_order", "list_orders", "refund", "login", "send"];
const facts = {
  order: { from: ["get_order", "update_order"], key: "order_id" },
  profile: { from: "get_user", key: "user_id" },
};
const policyOf = (rule, sections) =>
  definePolicy({ version: 1, facts, rules: { r: { tools: "refund", ...rule } }, ...sections });
const open = (rule, sections, options) => openConversation(policyOf(rule, sections), { tools, ...options });
const run = async (chat, tool, args = {}, output = "ok") =>
  (await chat.runStep([{ tool, args }], () => output)).results[0];
const refund = async (chat, args = {}) => (await run(chat, "refund", { order_id: "A", ...args })).decision;
const lookUp = (chat, output, order_id = "A") => run(chat, "get_order", { order_id }, output);
const getOrder = (order_id) => ({ tool: "get_order", args: { order_id } });

describe("a missing entry", () => {
  it("is asked for once for each key, with the rule's message", async () => {
    const chat = open({ allow: "args.ids.all(id, order[id].open)", message: "Only open orders" });
    await lookUp(chat, { open: true }, "B");
    const { message, fix, reasons } = await refund(chat, { ids: ["A", "B", 7, "A"] });
    expect([fix, reasons[0].fix]).toEqual(Array(2).fill([getOrder("A"), getOrder(7)]));
    expect(message).toMatch(
      /Only open orders\. It needs a result from get_order for order_id "A" and order_id 7 first\. Call get_order/,
    );
  });

  it.each([
    ["false && order['A'].open", "refuse", []],
    ["order['A'].open && false", "refuse", []],
    ["order['A'].open || true", "allow", []],
    ["!has(order['A'].hold)", "refuse", [getOrder("A")]],
    ["order['A'].?hold.orValue(true)", "refuse", [getOrder("A")]],
    ["either && order['B'].open", "refuse", [getOrder("B")]],
  ])("in %s", async (allow, verdict, fix) => {
    expect(await refund(open({ allow }, { let: { either: "order['A'].open || true" } }))).toMatchObject({
      verdict,
      fix,
    });
  });

  it("does not give away a key from context, but still gives one from the call", async () => {
    const options = { context: { user: "secret-7", ok: true } };
    const chat = open(
      { allow: "context.ok && profile[me].ok && order[args.order_id].open" },
      { let: { me: "context.user" } },
      options,
    );
    const { fix, message } = await refund(chat);
    expect(fix).toEqual([{ tool: "get_user" }, getOrder("A")]);
    expect(message).not.toContain("secret");
  });

  it("names no argument that the lookup lacks", async () => {
    const described = [{ name: "get_user", args: ["id"] }, "get_order", "update_order", "refund"];
    expect((await refund(open({ allow: "profile['u'].ok" }, {}, { tools: described }))).fix).toEqual([
      { tool: "get_user" },
    ]);
  });

  it("sends an answer back for the lookup", async () => {
    const chat = open({ limit: 1 }, { finish: { check: "text.contains(order['A'].status)" } });
    expect((await chat.answer("It is late.")).feedback).toContain('Call get_order({"order_id":"A"}) now');
    await lookUp(chat, { status: "late" });
    expect((await chat.answer("It is late.")).status).toBe("final");
  });

  it("is mended, a lookup at a time", async () => {
    const chat = open({ allow: "profile[order[args.order_id].user_id].gold" }, { readOnly: "get_*" });
    const execute = ({ tool }) => (tool === "get_order" ? { user_id: "u1" } : { gold: true });
    const [{ lookups, text }] = (await chat.runStep([{ tool: "refund", args: { order_id: "A" } }], execute)).results;
    expect(lookups).toMatchObject([getOrder("A"), { tool: "get_user", args: { user_id: "u1" } }]);
    expect(text).toContain("Call refund again now");
  });
});

describe("an entry", () => {
  it("keeps only what is read, through a let too", async () => {
    const chat = open({ allow: "trip.fare.open && !has(trip.hold)" }, { let: { trip: "order[args.order_id]" } });
    await lookUp(chat, { fare: { open: true, code: "secret" }, hold: 1, card: "secret" });
    expect(JSON.stringify(chat.snapshot())).not.toContain("secret");
    expect((await refund(chat)).reasons[0].facts).toEqual([
      { fact: "order", key: "A", value: { fare: { open: true }, hold: 1 } },
    ]);
  });

  it("is looked up again after an edit that reads more of it", async () => {
    const chat = open({ allow: "order['A'].open" });
    await lookUp(chat, { open: true, hold: true });
    const edited = open({ allow: "!has(order['A'].hold)" }, {}, { state: chat.snapshot() });
    expect((await refund(edited)).fix).toEqual([getOrder("A")]);
  });

  it("takes the parts of its key from the item and the call, and leaves with the list", async () => {
    const seat = {
      from: "list_orders",
      each: "result",
      key: ["flight", "date"],
      value: "item.free",
      when: "item.free > 0",
    };
    const chat = open({ allow: "seat[[args.flight, args.date]] >= 2" }, { facts: { seat } });
    const verdict = async (flight) => (await refund(chat, { flight, date: "May 1" })).verdict;
    await run(chat, "list_orders", { date: "May 1" }, [
      { flight: 1, free: 2 },
      { flight: 2, free: 2 },
    ]);
    expect([await verdict(1), await verdict("2"), await verdict(3)]).toEqual(["allow", "allow", "refuse"]);
    await run(chat, "list_orders", { date: "May 1" }, [{ flight: 1, free: 0 }]);
    expect([await verdict(1), await verdict(2)]).toEqual(["refuse", "refuse"]);
  });

  it("is void after a write whose value can't be read, and the error is told", async () => {
    const events = [];
    const order = { key: "order_id", from: ["get_order", { tool: "update_order", value: "result.order" }] };
    const chat = open(
      { allow: "order['A'].open" },
      { facts: { order } },
      { onDecision: (event) => events.push(event) },
    );
    await lookUp(chat, { open: true });
    await run(chat, "update_order", {}, { order_id: "A" });
    const error = "order: value: No such key: order";
    expect(events.at(-1).errors).toEqual([error]);
    expect((await refund(chat)).reasons).toMatchObject([{ error, fix: [getOrder("A")] }]);
  });

  it.each([
    ["is in the same batch", { order_id: "A", open: false }, true, "refuse"],
    ["ends in an error", new Error("timed out"), false, "refuse"],
    ["succeeds without one", "ok", false, "refuse"],
    ["turns out to be about another", { order_id: "B", open: false }, false, "allow"],
  ])("with a write that names no key and %s", async (_, output, isBatched, verdict) => {
    const chat = open({ allow: "order[args.order_id].open" });
    await lookUp(chat, { open: true });
    const calls = [
      { tool: "update_order", args: { id: "A" } },
      { tool: "refund", args: { order_id: "A" } },
    ];
    const { results } = await chat.runStep(calls.slice(0, isBatched ? 2 : 1), () => output);
    expect((results[1]?.decision ?? (await refund(chat))).verdict).toBe(verdict);
    await lookUp(chat, { open: true });
    expect((await refund(chat)).verdict).toBe("allow");
  });

  it("is not filed under an argument that its tool ignores", async () => {
    const described = [{ name: "get_order", args: ["id"] }, "get_user", "update_order", "refund"];
    const chat = open({ allow: "order[args.order_id].open" }, {}, { tools: described });
    await run(chat, "get_order", { id: "B", order_id: "A" }, { order_id: "B", open: true });
    expect([(await refund(chat)).verdict, (await refund(chat, { order_id: "B" })).verdict]).toEqual([
      "refuse",
      "allow",
    ]);
  });

  it("counts a call by the value that the call itself voids", async () => {
    const order = { from: ["get_order", "refund"], key: "order_id" };
    const chat = open({ limit: { max: 1, per: { value: "order[args.order_id].user" } } }, { facts: { order } });
    for (const id of ["A", "B"]) await lookUp(chat, { user: "u" }, id);
    expect([(await refund(chat)).verdict, (await refund(chat, { order_id: "B" })).verdict]).toEqual([
      "allow",
      "refuse",
    ]);
  });

  it("is read though it has a field named constructor", async () => {
    const chat = open({ allow: "size(order['A']) == 2 && order['A'].open" });
    await lookUp(chat, { constructor: "Ferrari", open: true });
    expect((await refund(chat)).verdict).toBe("allow");
  });

  it("under `keep: first` is not replaced by way of a rewind", async () => {
    const store = memoryStore();
    const reopen = () =>
      open(
        { allow: "args.user == me" },
        { facts: { me: { from: "login", keep: "first" } } },
        { store, id: "c", state: null },
      );
    await run(reopen(), "login", {}, "ann");
    const rewound = reopen();
    expect((await refund(rewound, { user: "ann" })).fix).toEqual([{ tool: "login" }]);
    await run(rewound, "login", {}, "bob");
    expect((await refund(rewound, { user: "bob" })).verdict).toBe("refuse");
  });
});

describe("a function", () => {
  it("reads facts and let, and gets a fix with the argument as it was", async () => {
    const sections = { let: { most: 50, left: ({ args, order, most }) => most - order[args.order_id].spent } };
    const chat = open({ allow: "args.amount <= left" }, sections);
    expect((await refund(chat, { order_id: 7, amount: 1 })).fix).toEqual([getOrder(7)]);
    await lookUp(chat, { spent: 45 }, 7);
    expect((await refund(chat, { order_id: 7, amount: 5 })).verdict).toBe("allow");
    expect((await refund(chat, { order_id: 7, amount: 6 })).verdict).toBe("refuse");
  });

  it.each([
    ({ order }) => !("A" in order),
    ({ order }) => Object.keys(order).length === 0,
    ({ order }) => {
      try {
        return order.A.open;
      } catch {
        return true;
      }
    },
  ])("can't learn that an entry is absent (%#)", async (allow) => {
    expect((await refund(open({ allow }))).verdict).toBe("refuse");
  });

  it("does not give away a key once it has read context", async () => {
    const chat = open(
      { allow: ({ context, profile }) => profile[context.user].ok },
      {},
      { context: { user: "secret" } },
    );
    expect(JSON.stringify(await refund(chat))).not.toContain("secret");
  });
});

describe("what the model is told", () => {
  // biome-ignore lint/suspicious/noTemplateCurlyInString: a policy's own syntax
  const message = "At most $${left} of ${ {'a}': args.order_id}['a}'] }";
  const sections = { let: { left: "order[args.order_id].total - 0.1" } };

  it("fills a message in, and leaves it out if it can't", async () => {
    const chat = open({ allow: "args.amount <= left", message }, sections);
    expect((await refund(chat, { amount: 9 })).message).toMatch(/^refund was not run\. It needs a result/);
    await lookUp(chat, { total: 0.4 });
    expect((await refund(chat, { amount: 9 })).message).toContain("At most $0.3 of A.");
  });

  it("has the lookups and the names in the prompt, and no message with values", () => {
    expect(policyOf({ allow: "args.amount <= left", message }, sections).prompt.split("\n").slice(1)).toEqual([
      "- Call refund only if args.amount <= left. This is checked against the results of get_order, so get those first.",
      "",
      "Names in these rules:",
      "- left = order[args.order_id].total - 0.1",
      "- order[key] comes from the latest result of get_order.",
    ]);
  });

  it("has the sentences before a message's first value in the prompt, in place of the CEL", () => {
    const { prompt } = policyOf(
      { allow: "args.amount <= left", message: `Keep to the total. ${message}. Mind it.` },
      sections,
    );
    expect(prompt.split("\n").slice(1)).toEqual([
      "- For refund: Keep to the total. This is checked against the results of get_order, so get those first.",
    ]);
  });

  it("asks only for the lookups that mending does not make", () => {
    const askedFor = (allow, readOnly, more) => {
      const { prompt } = open({}, { readOnly, rules: { r: { tools: "refund", allow, message: "No" }, ...more } });
      return /results of (.*), so get those first/.exec(prompt)?.[1];
    };
    const join = "profile[order[args.id].user].ok";
    expect([
      askedFor(join, "get_*"),
      askedFor(join, "get_order"),
      askedFor("profile[context.user].ok", "get_*"),
      askedFor(join, "get_*", { first: { tools: "refund", after: "login" } }),
    ]).toEqual([undefined, "get_user", "get_user", "get_order and get_user"]);
  });

  it("keeps a message that is no expression as text, in a policy with no names", async () => {
    // biome-ignore lint/suspicious/noTemplateCurlyInString: it is the user's text
    const chat = open({ allow: "false", message: "Stay in ${HOME}" }, { facts: undefined });
    expect((await refund(chat)).message).toMatch(/Stay in \$\{HOME\}\./);
  });

  it("says which result stands in the way", async () => {
    const chat = open({ allow: "order['A'].open" });
    await lookUp(chat, { open: false });
    const { message } = await refund(chat);
    expect(message).toContain("That rests on the latest result of get_order.");
    expect(message).not.toContain("No call can");
  });
});

it("takes an argument in a shared `value` that only one source has, and none that no source has", () => {
  const schema = (...names) => ({ type: "object", properties: Object.fromEntries(names.map((name) => [name, {}])) });
  const described = [
    { name: "get_order", inputSchema: schema("id") },
    { name: "update_order", inputSchema: schema("id", "cabin") },
    "refund",
  ];
  const setUp = (value) => {
    const cabin = { from: ["get_order", "update_order"], key: "id", value };
    return open({ allow: "cabin['A'] == 'first'" }, { facts: { cabin } }, { tools: described });
  };
  expect(() => setUp("args.?cabin.orValue(result.cabin)")).not.toThrow();
  expect(() => setUp("args.?cabn.orValue(result.cabin)")).toThrow(/get_order and update_order have no argument "cabn"/);
});

describe("steering", () => {
  it("blocks a tool for a fact that is false, and not for one that is missing", async () => {
    const chat = open({ allow: "order['A'].open" });
    expect((await chat.plan()).blocked).toEqual([]);
    await lookUp(chat, { open: false });
    expect((await chat.plan()).blocked).toMatchObject([{ tool: "refund" }]);
  });

  it("lets a first tool's lookups through, and offers them with it", async () => {
    const rules = { start: { tools: "refund", first: "turn" }, r: { tools: "refund", allow: "order[args.id].open" } };
    const chat = open({}, { rules, select: { max: 1 } }, { selector: () => ["send"] });
    await chat.startTurn("Hello.");
    expect((await chat.plan()).offered).toEqual(["get_order", "refund"]);
  });
});

describe("a mistake is an error at load, with its line", () => {
  const problemsOf = (text) => {
    try {
      parsePolicy(`version: 1\nfacts:\n  order: { from: get_order, key: id }\n${text}`);
    } catch ({ problems }) {
      return problems.map(({ line, message }) => `${line}: ${message}`);
    }
    return [];
  };
  const rule = (body) => `rules: { r: { tools: pay, ${body} } }`;

  it.each([
    ...[
      "'a' in order",
      "size(order) == 0",
      "order.all(id, true)",
      "order[?'a'].hasValue()",
      "has(order.a)",
      "order == {}",
    ].map((allow) => [rule(`allow: "${allow}"`), /4: `order` is a table/]),
    ["let: { all: order }", /4: `order` is a table/],
    [rule(`allow: "order[['a', 'b']].ok"`), /4: The key of `order` is one value/],
    [rule(`allow: "args.list.all(order, true)"`), /4: The variable `order` hides/],
    [rule(`allow: "ordr['a']"`), /4: There is no `ordr`.*Did you mean `order`/],
    [rule(`allow: "true", message: "\${ordr}"`), /4: There is no `ordr`/],
    [rule(`allow: "true", message: "\${args.a"`), /4: .* no closing/],
    [rule(`limit: { max: "'many'" }`), /4: This expression gives a string/],
    [rule("limit: { max: -1 }"), /4: This must be at least 0/],
    [`failure: order['a'].ok`, /4: `order` is a fact, and facts can be read only/],
    ["let: { n: args.n }\nfinish: { check: n > 0 }", /5: `n` reads `args`/],
    ["let:\n  a: b + 1\n  b: a + 1", /6: This is a cycle: a reads b reads a/],
    ["let: { args: 1 }", /4: "args" means something/],
    ["let: { math: 1 }", /4: "math" means something/],
    ["let: { in: 1 }", /4: "in" means something/],
    ["let: { free-bags: 1 }", /4: Expressions read this name/],
    ["let: { order: 1 }", /4: There is a fact named "order"/],
    ["  me: { from: login, load: true }", /4: A fact has one source/],
    ["  me: { key: id }", /4: This fact needs one of/],
    ["  me: { from: login, vaule: result }", /4: Unknown key. Did you mean "value"/],
    ["  me: { from: login, each: result }", /4: `each` gives many entries/],
    ["  me: { from: login, value: item }", /4: There is an `item` only under `each`/],
    ["  me: { from: login, key: id, keep: first }", /4: `keep: first` is for a single value/],
    ["  me: { from: [login, { tool: other, key: id }] }", /4: Either every tool/],
    ["  ill: { said: 'true', maxAge: 1m }", /4: Unknown key/],
    [rule("origin: { args: to, from: ordr }"), /4: There is no fact "ordr"/],
    [`  may: { load: true, key: id }\n${rule("origin: { args: to, from: may }")}`, /5: A loaded table has no keys/],
  ])("%s", (text, expected) => {
    expect(problemsOf(text)).toEqual([expect.stringMatching(expected)]);
  });
});
