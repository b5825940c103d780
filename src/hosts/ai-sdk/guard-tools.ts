import type { Tool, ToolSet } from "ai";
import { UsageError } from "../../errors.ts";
import { isRecord } from "../../json.ts";
import type { Policy } from "../../policy/policy.ts";
import { asArgs } from "../../runtime/batch.ts";
import { enclosingCallOf, nextJudge, tooLateToJudge } from "../../runtime/enclosing-call.ts";
import { NestedSteps } from "../../runtime/nested-steps.ts";
import { noteTeamTools } from "../../runtime/team-tools.ts";
import { type Admit, withGate } from "./gate-tools.ts";

/** The same tools with the gate inside, for a subagent. Their calls are judged in the conversation that runs it. */
export function guardTools<Tools extends ToolSet>(policy: Policy, tools: Tools): Tools {
  if (!isRecord(tools)) throw new UsageError("guardTools takes a map from name to tool.");
  const entries = Object.entries(tools).map(([name, tool]) => {
    if (tool.execute) return [name, guardTool(policy, name, tool)];
    throw new UsageError(`guardTools can't gate ${name}, which has no \`execute\`. Leave it out.`);
  });
  noteTeamTools(policy, tools);
  return Object.fromEntries(entries);
}

function guardTool(policy: Policy, name: string, tool: Tool): Tool {
  const admit: Admit = async (input, options) => {
    if (!enclosingCallOf(policy)) {
      throw new Error(
        `${name} was not run: it is guarded, and this call is in no conversation. The application must call it from inside a tool of guardConversation().`,
      );
    }
    const { toolCallId: id, messages, abortSignal: signal } = options;
    const judge = nextJudge(tool, { name, id });
    if (!judge) return undefined;
    if (judge.hasReturned) throw new Error(tooLateToJudge(name));
    // The calls of one step are given the same list of messages.
    const started = await NestedSteps.of(judge).start(messages ?? {}, id, { tool: name, args: asArgs(input) }, signal);
    // Another conversation around this one may have to judge it too.
    return { started, home: judge.home, next: guarded };
  };
  const guarded = withGate(name, tool, admit);
  return guarded;
}
