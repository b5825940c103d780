import { fileURLToPath } from "node:url";
import { Option } from "commander";
import { loadPolicy } from "toolrail/node";
import { runChat } from "../shared/chat.ts";
import { runWithFlags } from "../shared/flags.ts";
import { supportAgent } from "./agent.ts";
import { supportGraph } from "./graph.ts";
import { PRIORITIES, selectByKeyword } from "./scripts.ts";

const own = [
  new Option("--priority <name>", "how tools are ranked").choices(Object.keys(PRIORITIES)).default("hard"),
  new Option("--verified", "the customer has signed in"),
];

await runWithFlags("A broadband support agent that tries the help centre first.", own, (flags) => {
  const script = PRIORITIES[flags.priority as keyof typeof PRIORITIES];
  const selector = flags.model ? undefined : selectByKeyword;
  return runChat(
    {
      build: (setup) =>
        (flags.graph ? supportGraph : supportAgent)({ ...setup, options: { ...setup.options, selector } }),
      policy: loadPolicy(fileURLToPath(new URL(script.file, import.meta.url))),
      context: { verified: flags.verified === true },
      script,
      summary: ({ ran }) => `Tools used: ${ran.map(({ tool }) => tool).join(", ") || "none"}`,
    },
    flags,
  );
});
