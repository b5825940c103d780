import { Annotation, END, MessagesAnnotation, START, StateGraph } from "@langchain/langgraph";
import { readOutcome, ToolrailAnnotation, toolrailNodes } from "toolrail/langgraph";
import { describeConformance } from "./describe-conformance.ts";
import { checkpointedAgent } from "./langchain-stage.ts";

const State = Annotation.Root({ ...MessagesAnnotation.spec, ...ToolrailAnnotation.spec });

describeConformance({
  name: "StateGraph",
  start(stage) {
    const build = ({ model, tools, checkpointer }) => {
      const rail = toolrailNodes(stage.policy, { ...stage.options, model, tools, visibility: "remove" });
      return new StateGraph(State)
        .addNode("turn", rail.startTurn)
        .addNode("model", rail.callModel)
        .addNode("tools", rail.runTool)
        .addEdge(START, "turn")
        .addEdge("turn", "model")
        .addConditionalEdges("model", rail.routeCalls("tools"), ["tools", END])
        .addEdge("tools", "model")
        .compile({ checkpointer });
    };
    return checkpointedAgent(stage, build, readOutcome);
  },
});
