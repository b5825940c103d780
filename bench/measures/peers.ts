import { setFlagsFromString } from "node:v8";
import type { RequirementAgentRunState } from "beeai-framework/agents/requirement/types";
import type { Contender } from "../harness/race.ts";

const BATCH = 100;

/** One preparsed condition, given only the two numbers that it reads. One call in ten is denied. */
export async function cedar(): Promise<Contender> {
  // Node 20 can crash when it deoptimises code into which it has inlined a call to WebAssembly.
  setFlagsFromString("--no-turbo-inline-js-wasm-calls");
  const { preparsePolicySet, statefulIsAuthorized } = await import("@cedar-policy/cedar-wasm/nodejs");
  const staticPolicies = "permit (principal, action, resource) when { context.bags >= context.booked };";
  if (preparsePolicySet("bags", { staticPolicies }).type !== "success") throw new Error("Cedar rejected the policy.");
  const requests = Array.from({ length: BATCH }, (_, index) => ({
    principal: { type: "Agent", id: "airline" },
    action: { type: "Action", id: "call" },
    resource: { type: "Tool", id: "update_reservation_baggages" },
    context: { bags: index % 10, booked: 1 },
    preparsedPolicySetId: "bags",
    entities: [],
  }));
  return {
    run() {
      for (const request of requests) {
        const answer = statefulIsAuthorized(request);
        const expected = request.context.bags > 0 ? "allow" : "deny";
        if (answer.type !== "success" || answer.response.decision !== expected) {
          throw new Error(`Cedar should ${expected}, but answered ${JSON.stringify(answer)}`);
        }
      }
      return BATCH;
    },
  };
}

/** One "only after" requirement, run as BeeAI's agent runs it, on a history of ten steps. One in ten is denied. */
export async function beeai(): Promise<Contender> {
  const { ConditionalRequirement } = await import("beeai-framework/agents/requirement/requirements/conditional");
  const { DynamicTool, StringToolOutput } = await import("beeai-framework/tools/base");
  const toolNamed = (name: string) =>
    new DynamicTool({
      name,
      description: name,
      inputSchema: { type: "object" },
      handler: async () => new StringToolOutput("ok"),
    });
  const [search, lookUp, cancel] = [toolNamed("search"), toolNamed("look_up"), toolNamed("cancel")];
  const requirement = new ConditionalRequirement(cancel, { onlyAfter: [lookUp] });
  // It reads neither the run's context nor more of the state than each step's tool and error.
  await requirement.init([search, lookUp, cancel], undefined as never);
  const history = (last: typeof search) =>
    ({ steps: [...Array(9).fill(search), last].map((tool) => ({ tool })) }) as RequirementAgentRunState;
  const [unmet, met] = [history(search), history(lookUp)];
  return {
    async run() {
      for (let index = 0; index < BATCH; index++) {
        const isMet = index % 10 > 0;
        const [rule] = await requirement.run(isMet ? met : unmet);
        if (rule?.allowed !== isMet) throw new Error(`BeeAI answered ${JSON.stringify(rule)}, which is wrong.`);
      }
      return BATCH;
    },
  };
}
