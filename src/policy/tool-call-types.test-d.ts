// Checked by `tsc`, never run: each framework's real tool types.
import { tool as langchainTool, type StructuredToolInterface } from "@langchain/core/tools";
import { tool as agentsTool } from "@openai/agents";
import { tool as aiTool, jsonSchema } from "ai";
import { expectTypeOf } from "vitest";
import { z } from "zod";
import { definePolicy } from "./define-policy.ts";
import type { Call, CallsOf } from "./tool-call-types.ts";

type Pay = { amount: number };
const schema = z.object({ amount: z.number() });

const aiTools = {
  pay: aiTool({ inputSchema: schema, execute: () => "" }),
  refund: aiTool({ inputSchema: jsonSchema<Pay>({}) }),
};
expectTypeOf<CallsOf<typeof aiTools>>().toEqualTypeOf<Call<"pay", Pay> | Call<"refund", Pay>>();
definePolicy({ version: 1, rules: { a: { tools: "pay", allow: ({ args }) => args.amount < 5 } } }, { tools: aiTools });
// @ts-expect-error
definePolicy({ version: 1, rules: { a: { tools: "pya", limit: 1 } } }, { tools: aiTools });

// OpenAI Agents types every name as `string`, so only a record tells the compiler the names.
const pay = agentsTool({ name: "pay", description: "", parameters: schema, execute: () => "" });
definePolicy({ version: 1, rules: { a: { tools: "pay", allow: ({ args }) => args.amount < 5 } } }, { tools: { pay } });
// @ts-expect-error
definePolicy({ version: 1, rules: { a: { tools: "pya", limit: 1 } } }, { tools: { pay } });
// @ts-expect-error
definePolicy({ version: 1, rules: { a: { tools: "pay", limit: { max: 1, per: "amont" } } } }, { tools: { pay } });
definePolicy({ version: 1, rules: { a: { tools: "pay", limit: { max: 1, per: "amount" } } } }, { tools: [pay] });

// Plain names, and providers' definitions.
definePolicy({ version: 1, rules: { a: { tools: "pay", limit: { max: 1, per: "id" } } } }, { tools: ["pay"] });
// @ts-expect-error
definePolicy({ version: 1, rules: { a: { tools: "pya", limit: 1 } } }, { tools: ["pay"] });
expectTypeOf<CallsOf<[{ type: "function"; function: { name: "pay" } }, { name: "look" }]>>().toEqualTypeOf<
  Call<"pay"> | Call<"look">
>();

// A JSON Schema gives no argument types.
const loose = langchainTool(() => "", { name: "look", description: "", schema: { type: "object", properties: {} } });
expectTypeOf<CallsOf<[typeof loose]>>().toEqualTypeOf<Call<"look">>();

// Beside tools that are loaded at run time, any name fits, and the known tools keep their arguments.
declare const loaded: StructuredToolInterface[];
const mixed = [langchainTool(() => "", { name: "pay", description: "", schema }), ...loaded] as const;
definePolicy(
  {
    version: 1,
    rules: {
      a: { tools: "pay", allow: ({ args }) => args.amount < 5 },
      b: { tools: "write_file", after: { tool: "read_file", same: "path" } },
    },
  },
  { tools: mixed },
);
