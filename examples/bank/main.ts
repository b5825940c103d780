import { fileURLToPath } from "node:url";
import { Option } from "commander";
import { loadPolicy } from "toolrail/node";
import { runChat } from "../shared/chat.ts";
import { runWithFlags } from "../shared/flags.ts";
import { bankAgent } from "./agent.ts";
import { bankGraph } from "./graph.ts";
import { STRENGTHS } from "./scripts.ts";

const strength = new Option("--strength <name>", "when the agent must think").choices(Object.keys(STRENGTHS));

await runWithFlags("A bank agent that thinks before it acts.", [strength.default("irreversible")], (flags) => {
  const script = STRENGTHS[flags.strength as keyof typeof STRENGTHS];
  return runChat(
    {
      build: (setup) => (flags.graph ? bankGraph(setup) : bankAgent(setup)),
      policy: loadPolicy(fileURLToPath(new URL(script.file, import.meta.url))),
      script,
      summary: ({ balances }) => `Current: ${balances.current}, with 250 about to leave. Savings: ${balances.savings}.`,
    },
    flags,
  );
});
