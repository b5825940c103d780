import type { RunnableConfig } from "@langchain/core/runnables";
import { createAgent } from "langchain";
import { readOutcome, toolrailMiddleware } from "toolrail/langchain";
import { analysts, type Findings, type Market, type TeamSetup } from "./team.ts";

/** The team as three `createAgent` agents, run one after another. Each is handed the reports so far. */
export function analystAgents({ model, policyFor, options }: TeamSetup) {
  const { team, ran } = analysts();

  async function research({ date, marketId, question }: Market, config?: RunnableConfig): Promise<Findings> {
    const findings: Findings = {};
    const task = `Today is ${date}. Report on market ${marketId}: ${question}`;
    for (const { role, tools, reportKey } of Object.values(team)) {
      const policy = policyFor?.(tools.map(({ name }) => name));
      const middleware = policy ? [toolrailMiddleware(policy, options)] : [];
      const agent = createAgent({ model, tools: [...tools], systemPrompt: role, middleware });
      const earlier = Object.entries(findings).map(([key, report]) => `A colleague's ${key}:\n${report}`);
      const content = [...earlier, task].join("\n\n");
      const result = await agent.invoke({ messages: [{ role: "user", content }] }, config);
      if (!policy) {
        findings[reportKey] = result.messages.at(-1)?.text;
        continue;
      }
      const outcome = readOutcome(result);
      if (outcome.status !== "final") continue;
      findings[reportKey] = outcome.report;
      if (outcome.signal) return { ...findings, prediction: outcome.signal };
    }
    return findings;
  }

  return { research, ran };
}
