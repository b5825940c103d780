import { tool } from "@langchain/core/tools";
import { expect, it } from "vitest";
import { z } from "zod";
import { openConversation } from "../runtime/open-conversation.ts";
import { definePolicy } from "./define-policy.ts";

const tools = ["look", "pay"].map((name) => tool(() => "", { name, schema: z.object({ id: z.string() }) }));

it("gives each function the variables that its type promises", async () => {
  const seen = {};
  const spy = (place, value) => (variables) => {
    const { tool, args, context, now, prior, text, result } = variables;
    seen[place] = { tool, args, context, now, text, result, prior: prior && { ...prior, result: prior.result } };
    return value;
  };
  const policy = definePolicy(
    {
      version: 1,
      failure: { look: spy("failure", false) },
      rules: {
        allow: { tools: "pay", when: spy("when", true), allow: spy("allow", true) },
        limit: { tools: "pay", limit: { max: 5, sum: spy("sum", 1), per: { value: spy("per", "key") } } },
        after: {
          tools: "pay",
          after: {
            tool: "look",
            same: { value: spy("value", "key"), as: spy("as", "key") },
            where: spy("after", true),
          },
        },
        ban: { tools: "pay", notAfter: { tool: "look", where: spy("notAfter", false) } },
        debt: { tools: "look", followedBy: { tool: "pay", where: spy("followedBy", true) } },
      },
      finish: { check: spy("check", true) },
    },
    { tools },
  );
  const [context, now] = [{ user: "u" }, new Date(5000)];
  const conversation = openConversation(policy, { tools, context, clock: () => 5000 });
  await conversation.runStep([{ tool: "look", args: { id: "a" } }], () => ({ n: 1 }));
  await conversation.runStep([{ tool: "pay", args: { id: "b" } }], () => "Paid.");
  expect(await conversation.answer("Done.")).toMatchObject({ status: "final" });

  const call = { tool: "pay", args: { id: "b" }, context, now };
  const prior = { tool: "look", args: { id: "a" }, text: '{"n":1}', result: { n: 1 } };
  expect(seen).toMatchObject({
    when: call,
    allow: call,
    sum: call,
    per: call,
    value: call,
    as: { prior, context },
    after: { ...call, prior },
    notAfter: { prior, context },
    failure: { ...prior, context, now },
    followedBy: { ...call, text: "Paid.", result: "Paid." },
    check: { text: "Done.", context, now },
  });
});

it("checks when it runs what the compiler can't see", () => {
  const rules = { typo: { tools: "pay", allow: "args.di == 'a'" }, both: { tools: "pay", limit: 1, approve: true } };
  expect(() => definePolicy({ version: 1, rules }, { tools })).toThrow(
    expect.objectContaining({
      problems: [
        expect.objectContaining({ path: expect.arrayContaining(["both"]) }),
        expect.objectContaining({ message: expect.stringContaining('Did you mean "id"?') }),
      ],
    }),
  );
});
