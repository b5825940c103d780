import { tool } from "@langchain/core/tools";
import { Annotation, END, MemorySaver, MessagesAnnotation, START, StateGraph } from "@langchain/langgraph";
import { ToolrailAnnotation, toolrailNodes } from "toolrail/langgraph";
import { z } from "zod";
import { ScriptedModel } from "../../examples/shared/scripted-model.ts";

export const State = Annotation.Root({ ...MessagesAnnotation.spec, ...ToolrailAnnotation.spec, note: Annotation() });
export const thread = (thread_id = "one") => ({ configurable: { thread_id } });
export const user = (content = "Hello.") => ({ messages: [{ role: "user", content }] });

/** `look` and `pay`, which list their runs in `ran` as "pay a". */
export function recordingTools() {
  const ran = [];
  const tools = ["look", "pay"].map((name) =>
    tool(
      ({ id }) => {
        ran.push(`${name} ${id}`);
        return `${name} done`;
      },
      { name, description: name, schema: z.object({ id: z.string() }) },
    ),
  );
  return { tools, ran };
}

export function wire(rail, state = State) {
  return new StateGraph(state)
    .addNode("turn", rail.startTurn)
    .addNode("model", rail.callModel)
    .addNode("tools", rail.runTool)
    .addEdge(START, "turn")
    .addEdge("turn", "model")
    .addConditionalEdges("model", rail.routeCalls("tools"), ["tools", END])
    .addEdge("tools", "model");
}

/** The usual loop, with a scripted model. */
export function graphLoop(policy, script, { state, extra = [], checkpointer = new MemorySaver(), ...options } = {}) {
  const { tools, ran } = recordingTools();
  const model = new ScriptedModel(script);
  const rail = toolrailNodes(policy, { model, tools: [...tools, ...extra], ...options });
  return { graph: wire(rail, state).compile({ checkpointer }), rail, model, ran, checkpointer };
}

/** What a new process would find: the same checkpoints, in a checkpointer that toolrail has never seen. */
export function reopened({ storage, writes }) {
  return Object.assign(new MemorySaver(), { storage, writes });
}
