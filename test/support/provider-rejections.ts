// What providers reject, by their API references and by public reports of their errors. The wording is ours.

const blocks = ({ content }) => (Array.isArray(content) ? content : []);
const follows = (messages, earlier, later) =>
  messages.some((each, at) => at > 0 && earlier(messages[at - 1]) && later(each));
const is = (role) => (message) => message.role === role;

const NO_TOOLS = "The history holds tool calls, so tools must be defined.";
const LAST = "The last message must not be the assistant's.";

const CHECKS = {
  mistral: ({ messages, tool_choice: choice = "auto" }) => [
    typeof choice === "string" && !["auto", "none", "any", "required"].includes(choice) && "Unknown tool_choice.",
    follows(messages, is("tool"), is("user")) && "A user's message must not follow a tool's.",
    follows(messages, is("user"), is("user")) && "Roles must alternate.",
    messages.some((each) => each.role === "assistant" && !each.content?.length && !each.tool_calls) && "Empty message.",
    messages.at(-1).role === "assistant" && LAST,
  ],
  gateway: ({ messages, tools }) => [
    messages.some(is("tool")) && !tools?.length && NO_TOOLS,
    messages.at(-1).role === "assistant" && LAST,
  ],
  messages: ({ messages, tools }) => [
    messages.flatMap(blocks).some(({ type }) => type === "tool_use") && !tools?.length && NO_TOOLS,
    // A paused turn is sent back as it is.
    messages.at(-1).role === "assistant" && blocks(messages.at(-1)).at(-1)?.type !== "server_tool_use" && LAST,
  ],
  converse: ({ messages, toolConfig }) => [
    messages.flatMap(blocks).some((block) => block.toolUse) && !toolConfig?.tools?.length && NO_TOOLS,
    messages.some(
      (each) => blocks(each).some((block) => block.toolResult) && blocks(each).some((block) => block.text),
    ) && "Text and tool results must not share a turn.",
    follows(messages, is("user"), is("user")) && "Roles must alternate.",
    messages.at(-1).role === "assistant" && LAST,
  ],
  generateContent: ({ contents }) => [
    follows(contents, is("model"), ({ parts }) => parts.some((part) => part.functionCall)) &&
      "A call must follow a user's turn or a result.",
    contents.at(-1).role === "model" && LAST,
  ],
};

export function findRejection(provider, body) {
  return CHECKS[provider]?.(body).find(Boolean);
}
