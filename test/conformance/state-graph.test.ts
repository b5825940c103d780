import { readOutcome, toolrailNodes } from "toolrail/langgraph";
import { wire } from "../support/graph-loop.ts";
import { describeConformance } from "./describe-conformance.ts";
import { checkpointedAgent } from "./langchain-stage.ts";

describeConformance({
  name: "StateGraph",
  start(stage) {
    const build = ({ model, tools, checkpointer }) => {
      const rail = toolrailNodes(stage.policy, { ...stage.options, model, tools, visibility: "remove" });
      return wire(rail).compile({ checkpointer });
    };
    return checkpointedAgent(stage, build, readOutcome);
  },
});
