import { crc32 } from "node:zlib";

const argumentText = ({ args = {} }) => (typeof args === "string" ? args : JSON.stringify(args));

function chatChoice(reply, number) {
  const call = {
    index: 0,
    id: `call_${number}`,
    type: "function",
    function: { name: reply.tool, arguments: argumentText(reply) },
  };
  return {
    message: {
      role: "assistant",
      content: reply.text ?? null,
      refusal: reply.refusal,
      tool_calls: reply.tool && [call],
    },
    finish_reason: reply.stop ?? (reply.cut ? "length" : reply.tool ? "tool_calls" : "stop"),
  };
}

export const STREAMS = {
  completions: ({ id, usage, choices: [{ message, finish_reason }] }) =>
    [{ delta: message }, { delta: {}, finish_reason }].map((choice) => ({
      id,
      model: "m",
      usage: choice.finish_reason && usage,
      choices: [{ index: 0, finish_reason: null, ...choice }],
    })),
  responses: (response, reply) => {
    const [item] = response.output;
    const at = { output_index: 0, content_index: 0, item_id: item.id };
    return [
      {
        type: "response.created",
        response: { ...response, status: "in_progress", incomplete_details: null, output: [] },
      },
      { type: "response.output_item.added", ...at, item: { ...item, arguments: "", content: [] } },
      reply.tool
        ? { type: "response.function_call_arguments.delta", ...at, delta: item.arguments }
        : { type: "response.output_text.delta", ...at, delta: reply.text },
      { type: "response.output_item.done", ...at, item },
      { type: `response.${response.status}`, response },
    ];
  },
  messages: ({ content, stop_reason, ...message }) => [
    { type: "message_start", message: { ...message, content: [], stop_reason: null } },
    ...content.flatMap((block, index) => {
      const [start, delta] =
        block.type === "text"
          ? [{ text: "" }, { type: "text_delta", text: block.text }]
          : block.input
            ? [{ input: {} }, { type: "input_json_delta", partial_json: argumentText({ args: block.input }) }]
            : [];
      return [
        { type: "content_block_start", index, content_block: { ...block, ...start } },
        ...(delta ? [{ type: "content_block_delta", index, delta }] : []),
        { type: "content_block_stop", index },
      ];
    }),
    { type: "message_delta", delta: { stop_reason }, usage: message.usage },
    { type: "message_stop" },
  ],
  converse: ({ output, stopReason, usage }, reply) => {
    const [{ toolUse, text }] = output.message.content;
    const at = { contentBlockIndex: 0 };
    const start = toolUse && { toolUse: { toolUseId: toolUse.toolUseId, name: toolUse.name } };
    return [
      { messageStart: { role: "assistant" } },
      ...(start ? [{ contentBlockStart: { ...at, start } }] : []),
      { contentBlockDelta: { ...at, delta: toolUse ? { toolUse: { input: argumentText(reply) } } : { text } } },
      { contentBlockStop: at },
      { messageStop: { stopReason } },
      { metadata: { usage } },
    ];
  },
  generateContent: (response) => [response],
};

/** One frame of Amazon's binary event stream. */
export function awsEvent(event) {
  const [[type, payload]] = Object.entries(event);
  const word = (value) => Buffer.from(value.toString(16).padStart(8, "0"), "hex");
  const sealed = (bytes) => Buffer.concat([bytes, word(crc32(bytes))]);
  const headers = Buffer.concat(
    Object.entries({ ":message-type": "event", ":event-type": type }).map(([name, value]) =>
      Buffer.from([name.length, ...Buffer.from(name), 7, 0, value.length, ...Buffer.from(value)]),
    ),
  );
  const body = Buffer.from(JSON.stringify(payload));
  const prelude = sealed(Buffer.concat([word(16 + headers.length + body.length), word(headers.length)]));
  return sealed(Buffer.concat([prelude, headers, body]));
}

export const FORMATS = {
  completions: (reply, number) => ({
    id: `r${number}`,
    object: "chat.completion",
    model: "m",
    created: 1,
    usage: { prompt_tokens: 1, completion_tokens: 1, total_tokens: 2 },
    choices: [{ index: 0, ...chatChoice(reply, number) }],
  }),
  responses: (reply, number) => ({
    id: `r${number}`,
    object: "response",
    model: "m",
    created_at: 1,
    status: reply.cut || reply.stop ? "incomplete" : "completed",
    incomplete_details: reply.cut || reply.stop ? { reason: reply.stop ?? "max_output_tokens" } : null,
    usage: { input_tokens: 1, output_tokens: 1, total_tokens: 2 },
    output: [
      reply.tool
        ? {
            type: "function_call",
            status: "completed",
            id: `fc_${number}`,
            call_id: `call_${number}`,
            name: reply.tool,
            arguments: argumentText(reply),
          }
        : {
            type: "message",
            id: `msg_${number}`,
            status: "completed",
            role: "assistant",
            content: [{ type: "output_text", text: reply.text, annotations: [] }],
          },
    ],
  }),
  messages: (reply, number) => ({
    id: `r${number}`,
    type: "message",
    role: "assistant",
    content: reply.blocks ?? [
      reply.tool
        ? { type: "tool_use", id: `toolu_${number}`, name: reply.tool, input: reply.args ?? {} }
        : { type: "text", text: reply.text },
    ],
    stop_reason: reply.stop ?? (reply.cut ? "max_tokens" : reply.tool ? "tool_use" : "end_turn"),
    usage: { input_tokens: 1, output_tokens: 1 },
  }),
  converse: (reply, number) => {
    const toolUse = { toolUseId: `tooluse_${number}`, name: reply.tool, input: reply.args ?? {} };
    return {
      output: { message: { role: "assistant", content: [reply.tool ? { toolUse } : { text: reply.text }] } },
      stopReason: reply.stop ?? (reply.cut ? "max_tokens" : reply.tool ? "tool_use" : "end_turn"),
      usage: { inputTokens: 1, outputTokens: 1, totalTokens: 2 },
    };
  },
  generateContent: (reply) => {
    const part = reply.tool ? { functionCall: { name: reply.tool, args: reply.args ?? {} } } : { text: reply.text };
    const finishReason = reply.stop ?? (reply.cut ? "MAX_TOKENS" : "STOP");
    return { candidates: [{ index: 0, content: { role: "model", parts: [part] }, finishReason }] };
  },
};
