import { Option } from "commander";
import { carelessScript } from "../shared/careless-script.ts";
import { runWithFlags } from "../shared/flags.ts";
import { liveModel } from "../shared/live-model.ts";
import { heading, Narrator, say } from "../shared/narrator.ts";
import { ScriptedModel } from "../shared/scripted-model.ts";
import { analystAgents } from "./agent.ts";
import { analystGraph } from "./graph.ts";
import { market, moves } from "./script.ts";
import { analystPolicy, type TeamSetup } from "./team.ts";

const question = new Option("--question <text>", "what the market is about").default(market.question);

await runWithFlags("Three analysts who report only when their tools are done.", [question], async (flags) => {
  const run = async (setup: TeamSetup) => {
    const narrator = new Narrator();
    const build = flags.graph ? analystGraph : analystAgents;
    const { research } = build({ ...setup, options: { onDecision: narrator.onDecision } });
    const asked = { ...market, question: String(flags.question) };
    say("question", asked.question);
    const { prediction, ...reports } = await research(asked, { callbacks: [narrator] });
    for (const [key, report] of Object.entries(reports)) if (report) say(key.replace("Report", ""), report);
    say("result", `Prediction: ${prediction ?? "none"}`, "yellow");
  };

  if (flags.model) return run({ model: await liveModel(flags.model, flags.baseUrl), policyFor: analystPolicy });
  const host = flags.graph ? "StateGraph" : "createAgent";
  console.log(`A real ${host} with a scripted model, which makes the same mistakes in both runs.`);
  for (const policyFor of [undefined, analystPolicy]) {
    heading(policyFor ? "With the policy" : "Without the policy");
    await run({ model: new ScriptedModel(carelessScript(moves)), policyFor });
  }
});
