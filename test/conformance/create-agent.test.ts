import { createAgent } from "langchain";
import { readOutcome, toolrailMiddleware } from "toolrail/langchain";
import { describeConformance } from "./describe-conformance.ts";
import { checkpointedAgent } from "./langchain-stage.ts";

describeConformance({
  name: "createAgent",
  start(stage) {
    const middleware = () => [toolrailMiddleware(stage.policy, { ...stage.options, visibility: "remove" })];
    return checkpointedAgent(stage, (parts) => createAgent({ ...parts, middleware: middleware() }), readOutcome);
  },
});
