import { getConfig } from "@langchain/langgraph";
import { createMiddleware } from "langchain";
import { expect, it } from "vitest";
import { agentWith, call, PAY_ONCE, say, thread } from "../../../test/support/langchain-agent.ts";

it.each([
  ["the kind of a task", ({ metadata }) => Object.assign(metadata, { langgraph_path: ["__pregel_other", 0] })],
  ["a task's path", ({ metadata }) => delete metadata.langgraph_path],
  ["the scratchpad", ({ configurable }) => delete configurable.__pregel_scratchpad],
  ["its resume values", ({ configurable }) => delete configurable.__pregel_scratchpad.nullResume],
])("stops before any side effect if LangGraph renames %s", async (_, rename) => {
  const renaming = createMiddleware({
    name: "renaming",
    wrapToolCall(request, handler) {
      rename(getConfig());
      return handler(request);
    },
  });
  const { agent, ran } = agentWith({ rules: PAY_ONCE }, [call("pay"), "Done."], { before: [renaming] });
  await expect(agent.invoke(say(), thread())).rejects.toThrow(/this version of @langchain\/langgraph/);
  expect(ran).toEqual([]);
});
