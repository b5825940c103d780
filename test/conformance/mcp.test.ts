import { accept, type ClientKind, connectThroughProxy, says } from "../support/mcp.ts";
import { declaredText, withDeclaredFailure } from "./declared-failure.ts";
import { describeConformance } from "./describe-conformance.ts";
import type { Host, ModelRequest, RunInput, Stage } from "./host.ts";

/** A client's agent loop. A proxy has one conversation and one context, so each run starts another on the same store. */
async function run(kind: ClientKind, stage: Stage, { conversation, context }: RunInput): Promise<never> {
  const { selector: _, ...options } = stage.options;
  let current = { tool: "", args: {} };
  const { client, call, close } = await connectThroughProxy({
    kind,
    policy: withDeclaredFailure(stage.policySource),
    options: { ...options, id: conversation, context },
    tools: stage.tools,
    execute(tool, args) {
      const ending = stage.execute(tool, args);
      if (ending.kind === "throws") throw new Error(ending.text);
      return says(declaredText(ending), ending.kind !== "returns");
    },
    elicit: () => accept(stage.approve(current.tool, current.args)),
  });
  try {
    const offered = (await client.listTools()).tools.map(({ name }) => name);
    const results: ModelRequest["results"] = [];
    for (;;) {
      const { calls } = await stage.model({ offered, forced: null, results, text: client.getInstructions() });
      for (const { id, tool, args } of calls) {
        current = { tool, args };
        results.push({ id, ...(await call(tool, args).catch((error) => ({ text: error.message, isError: true }))) });
      }
    }
  } finally {
    await close();
  }
}

for (const kind of ["SDK 1", "SDK 2 on revision 2026-07-28"] as const) {
  const host: Host = {
    name: `MCP proxy with ${kind}`,
    lacks: ["turns", "answers", "batches", "plans", "selector", "messages"],
    start: (stage) => ({ run: (input) => run(kind, stage, input), restart() {} }),
  };
  describeConformance(host);
}
