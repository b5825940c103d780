import { fileURLToPath } from "node:url";
import { loadPolicy } from "toolrail/node";
import { runChat } from "../shared/chat.ts";
import { runWithFlags } from "../shared/flags.ts";
import { enrolmentAgent } from "./agent.ts";
import { enrolmentGraph } from "./graph.ts";
import * as script from "./script.ts";

await runWithFlags("An insurance agent that must list the plans, review one, and enrol once.", [], (flags) =>
  runChat(
    {
      build: (setup) => (flags.graph ? enrolmentGraph(setup) : enrolmentAgent(setup)),
      policy: loadPolicy(fileURLToPath(new URL("policy.yaml", import.meta.url))),
      script,
      summary: ({ enrolments }) => `Billed for: ${enrolments.join(", ") || "nothing"}`,
    },
    flags,
  ),
);
