// Checked by `tsc`, never run. An `@ts-expect-error` with no error under it is itself an error.
import { tool } from "@langchain/core/tools";
import { expectTypeOf } from "vitest";
import { z } from "zod";
import { definePolicy } from "./define-policy.ts";
import type { Policy } from "./policy.ts";
import type { PolicyInput } from "./policy-input.ts";

type Lookup = { account: string };
type Transfer = { account: string; to: string; amount: number };
type Unknowns = Readonly<Record<string, unknown>>;

const lookup = z.object({ account: z.string() });
const tools = [
  tool(() => "", { name: "get_balance", description: "", schema: lookup }),
  tool(() => "", { name: "get_user", description: "", schema: z.object({ id: z.number() }) }),
  tool(() => "", {
    name: "transfer",
    description: "",
    schema: lookup.extend({ to: z.string(), amount: z.string().transform(Number) }),
  }),
];
const contextSchema = z.object({ user: z.string(), verified: z.boolean() });

// Every part of the format, with the variables that each function gets.
expectTypeOf(
  definePolicy(
    {
      version: 1,
      name: "bank",
      failure: {
        transfer: ({ args, text }) => text === args.to,
        "get_*": ({ result }) => result === null,
      },
      rules: {
        small: {
          tools: "transfer",
          when: ({ context }) => context.verified,
          allow: ({ tool, args, context, now }) => {
            expectTypeOf(tool).toEqualTypeOf<"transfer">();
            expectTypeOf(args).toEqualTypeOf<Transfer>();
            expectTypeOf(context).toEqualTypeOf<{ user: string; verified: boolean }>();
            expectTypeOf(now).toEqualTypeOf<Date>();
            return true;
          },
        },
        covered: {
          tools: "transfer",
          after: {
            tool: "get_balance",
            same: { value: ({ args }) => args.to, as: ({ prior }) => prior.args.account },
            where: ({ args, prior }) => {
              expectTypeOf(args).toEqualTypeOf<Transfer>();
              expectTypeOf(prior.args).toEqualTypeOf<Lookup>();
              expectTypeOf(prior.result).toBeUnknown();
              return true;
            },
            maxAge: "5m",
            until: ["transfer"],
            consume: true,
          },
        },
        list: {
          tools: ["transfer", "get_balance"],
          allow: ({ tool, args }) => (tool === "transfer" ? args.amount < 5 : args.account !== ""),
        },
        glob: {
          tools: "get_*",
          allow: ({ tool }) => {
            expectTypeOf(tool).toEqualTypeOf<"get_balance" | "get_user">();
            return true;
          },
        },
        ban: { tools: "transfer", notAfter: { tool: "get_user", where: ({ prior }) => prior.args.id > 0 } },
        owed: {
          tools: "transfer",
          followedBy: { tool: ["get_balance"], same: "account", where: ({ args, text }) => text !== args.account },
        },
        budget: {
          tools: "transfer",
          limit: { max: 9, sum: ({ args }) => args.amount, per: { value: ({ context }) => context.user } },
        },
        once: { tools: "transfer", limit: { max: 1, per: ["account", "to"], count: "successes" } },
        plain: { tools: "transfer", after: "get_balance", mode: "warn", message: "Look first." },
        reflect: { tools: "*", followedBy: "think" },
        cel: { tools: "transfer", allow: "args.amount < 5" },
        a: { tools: "get_user", first: "turn" },
        b: { tools: "transfer", approve: true },
        c: { tools: "transfer", think: true },
        d: { tools: "*", maxRepeats: 1 },
        e: { tools: "*", noPii: ["card"] },
      },
      think: { sections: true },
      priority: [{ tool: "get_user", use: "first" }],
      select: { groups: { money: { about: "money", tools: ["transfer"] } }, always: ["get_user"] },
      finish: { requires: ["get_user"], terminal: "transfer", check: ({ text }) => text.length > 9 },
    },
    { tools, contextSchema },
  ),
).toEqualTypeOf<Policy>();

// A misspelt tool, in each place that names one.
definePolicy(
  {
    version: 1,
    rules: {
      // @ts-expect-error
      a: { tools: "tranfser", limit: 1 },
      // @ts-expect-error
      b: { tools: ["transfer", "get_usr"], limit: 1 },
      // @ts-expect-error
      c: { tools: "gte_*", limit: 1 },
      // @ts-expect-error
      d: { tools: "transfer", after: "get_usr" },
      // @ts-expect-error
      e: { tools: "transfer", after: { tool: "get_usr" } },
      // @ts-expect-error
      f: { tools: "transfer", after: { tool: "get_user", until: "get_usr" } },
      // @ts-expect-error
      g: { tools: "transfer", notAfter: { tool: ["get_usr"] } },
      // @ts-expect-error
      h: { tools: "transfer", followedBy: "get_usr" },
      sound: { tools: "transfer", allow: ({ args }) => args.amount < 5 },
    },
    // @ts-expect-error
    priority: [{ tool: "get_usr", use: "" }],
    // @ts-expect-error
    select: { always: ["get_usr"] },
    // @ts-expect-error
    finish: { requires: ["get_usr"] },
  },
  { tools },
);
// @ts-expect-error
definePolicy({ version: 1, failure: { get_usr: "true" } }, { tools });
// @ts-expect-error
definePolicy({ version: 1, finish: { claims: { transfre: "sent" } } }, { tools });
definePolicy(
  { version: 1, calls: { any: { tool: "transfer" } }, finish: { claims: { transfer: "a", any: "b", "get_*": "c" } } },
  { tools },
);

// A misspelt argument or context key, or a function that gives the wrong type.
definePolicy(
  {
    version: 1,
    rules: {
      // @ts-expect-error
      a: { tools: "transfer", after: { tool: "get_balance", same: "acount" } },
      // @ts-expect-error: the lookup has no such argument
      b: { tools: "transfer", after: { tool: "get_balance", same: "to" } },
      // @ts-expect-error
      c: { tools: "transfer", limit: { max: 1, per: ["account", "id"] } },
      // @ts-expect-error
      d: { tools: "transfer", allow: ({ args }) => args.amont < 5 },
      // @ts-expect-error
      e: { tools: "transfer", allow: ({ context }) => context.verifed },
      // @ts-expect-error
      f: { tools: "transfer", after: { tool: "get_user", where: ({ prior }) => prior.args.account === "" } },
      // @ts-expect-error: a promise is truthy
      g: { tools: "transfer", allow: async () => false },
      // @ts-expect-error
      h: { tools: "transfer", limit: { max: 1, sum: ({ args }) => args.to } },
      // @ts-expect-error: a ban's condition is not about this call
      i: { tools: "transfer", notAfter: { tool: "get_user", where: ({ args }) => args.amount > 0 } },
      // @ts-expect-error: all, or any?
      j: { tools: "transfer", after: ["get_user", "get_balance"] },
    },
  },
  { tools, contextSchema },
);

// A misspelt key.
// @ts-expect-error
definePolicy({ version: 1, rules: { a: { tools: "transfer", limt: 1 } } }, { tools });
// @ts-expect-error
definePolicy({ version: 1, rules: { a: { tools: "transfer", after: { tool: "get_user", sam: "id" } } } }, { tools });
// @ts-expect-error
definePolicy({ version: 1, rule: {} });

// A renamed think tool.
definePolicy({ version: 1, think: { tool: "plan" }, rules: { a: { tools: "*", followedBy: "plan" } } }, { tools });
// @ts-expect-error
definePolicy({ version: 1, think: { tool: "plan" }, rules: { a: { tools: "*", followedBy: "think" } } }, { tools });

// Hints name the think tool's sections.
definePolicy({ version: 1, think: { description: "Plan.", hints: { thought: "Why." } } });
definePolicy({ version: 1, think: { sections: true, hints: { risks: "Fraud." } } });
definePolicy({ version: 1, think: { sections: ["why", "how"], hints: { why: "The reason." } } });
// @ts-expect-error
definePolicy({ version: 1, think: { sections: true, hints: { risk: "Fraud." } } });
// @ts-expect-error
definePolicy({ version: 1, think: { sections: ["why"], hints: { risks: "Fraud." } } });

// With no tools, any name fits and values are unknown.
definePolicy({
  version: 1,
  rules: {
    a: { tools: "pay", after: { tool: ["look", "find_*"], same: "id" } },
    b: {
      tools: "pay",
      allow: ({ args, context }) => {
        expectTypeOf(args).toEqualTypeOf<Unknowns>();
        expectTypeOf(context).toEqualTypeOf<Unknowns>();
        return true;
      },
    },
  },
});

const apart: PolicyInput = { version: 1, rules: { a: { tools: ["pay"], after: { tool: "look", same: "id" } } } };
definePolicy(apart);
definePolicy({ version: 1 }, { tools });

// As in YAML, `false` switches a tool off.
definePolicy({ version: 1, rules: { off: { tools: "transfer", allow: false } } }, { tools });

// A named call stands for its tool, and its functions see that tool's arguments.
definePolicy(
  {
    version: 1,
    calls: {
      large: {
        tool: "transfer",
        when: ({ args }) => {
          expectTypeOf(args).toEqualTypeOf<Transfer>();
          return args.amount > 100;
        },
        example: { amount: 101 },
      },
      lookup: { tool: ["get_balance", "get_user"] },
    },
    success: { large: ({ args }) => args.to !== "" },
    rules: {
      looked: { tools: "large", after: { tool: "lookup", until: "large" } },
      known: {
        tools: "large",
        allow: ({ tool, args }) => {
          expectTypeOf(tool).toEqualTypeOf<"transfer">();
          return args.to !== "";
        },
      },
      // @ts-expect-error
      misspelt: { tools: "lrage", limit: 1 },
    },
    // @ts-expect-error
    finish: { terminal: "large" },
  },
  { tools },
);
// @ts-expect-error
definePolicy({ version: 1, calls: { large: { tool: "transfre" } } }, { tools });

// Functions get the facts and `let` by name.
definePolicy(
  {
    version: 1,
    facts: {
      paid: {
        from: "transfer",
        key: "to",
        value: ({ args }) => {
          expectTypeOf(args).toEqualTypeOf<Transfer>();
          return args.amount;
        },
      },
      profile: {
        from: [
          { tool: "get_user", key: "id", value: ({ result }) => result },
          { tool: "transfer", key: "to" },
        ],
      },
      rate: { load: true, key: ["from", "to"] },
      me: { from: "get_user", keep: "first" },
      agreed: { said: ({ text }) => text === "yes" },
    },
    let: { most: { gold: 500 }, left: ({ most, agreed }) => (agreed ? most.gold : 0), half: "left / 2" },
    rules: {
      within: {
        tools: "transfer",
        allow: ({ args, paid, profile, rate, me, agreed, most, left, half }) => {
          expectTypeOf(paid[args.to]).toBeUnknown();
          expectTypeOf(profile[args.to]).toBeUnknown();
          expectTypeOf(rate.eur?.usd).toBeUnknown();
          expectTypeOf({ me, left, half }).toEqualTypeOf<{ me: unknown; left: unknown; half: unknown }>();
          expectTypeOf(agreed).toEqualTypeOf<boolean>();
          return args.amount <= most.gold;
        },
      },
      budget: { tools: "transfer", limit: { max: ({ most }) => most.gold } },
      known: { tools: "transfer", origin: { args: "to", from: ["user", "paid"] } },
      // @ts-expect-error
      stray: { tools: "transfer", origin: { args: "too", from: "user" } },
      // @ts-expect-error
      unknown: { tools: "transfer", allow: ({ payed }) => payed === 1 },
    },
    finish: { check: ({ agreed }) => agreed },
  },
  { tools },
);
definePolicy({ version: 1, let: { one: () => 1 }, rules: { r: { tools: "a", allow: ({ one }) => one === 1 } } });
definePolicy({
  version: 1,
  facts: { yes: { said: () => true } },
  rules: { r: { tools: "a", allow: ({ yes }) => yes } },
});
// @ts-expect-error
definePolicy({ version: 1, facts: { me: { from: "get_usr" } } }, { tools });
