import { createServer } from "node:http";

/** Serves the Messages API on loopback. `respond` gives an answer, a list of `[tool, input, id]`, or null for an error. */
export async function serveApi(respond) {
  let calls = 0;
  const server = createServer(async (request, response) => {
    const text = Buffer.concat(await request.toArray()).toString();
    if (request.method !== "POST" || !/^\/v1\/messages(\?|$)/.test(request.url)) return response.writeHead(404).end();
    const { model, messages, tools = [] } = JSON.parse(text);
    const next = await respond({ messages, tools: tools.map(({ name }) => name) });
    if (next === null) return response.writeHead(400).end("{}");
    const blocks =
      typeof next === "string"
        ? [
            [
              { type: "text", text: "" },
              { type: "text_delta", text: next },
            ],
          ]
        : next.map(([tool, input, id]) => [
            { type: "tool_use", id: id ?? `toolu_${++calls}`, name: tool, input: {} },
            { type: "input_json_delta", partial_json: JSON.stringify(input) },
          ]);
    const send = (type, fields) => response.write(`event: ${type}\ndata: ${JSON.stringify({ type, ...fields })}\n\n`);
    const usage = { input_tokens: 1, output_tokens: 1 };
    response.writeHead(200, { "content-type": "text/event-stream" });
    const id = `msg_${crypto.randomUUID()}`;
    send("message_start", { message: { id, type: "message", role: "assistant", model, content: [], usage } });
    for (const [index, [block, delta]] of blocks.entries()) {
      send("content_block_start", { index, content_block: block });
      send("content_block_delta", { index, delta });
      send("content_block_stop", { index });
    }
    send("message_delta", { delta: { stop_reason: typeof next === "string" ? "end_turn" : "tool_use" }, usage });
    send("message_stop", {});
    response.end();
  });
  await new Promise((resolve) => server.listen(0, "127.0.0.1", resolve));
  const close = () => server.close().closeAllConnections();
  return { url: `http://127.0.0.1:${server.address().port}`, close };
}

/** `scripts` maps words of an agent's first message to its responses, in order. `sent` gets each one's last request. */
export async function serveScripts(scripts) {
  const [left, sent] = [structuredClone(scripts), {}];
  const api = await serveApi(({ messages, tools }) => {
    const name = Object.keys(left).find((words) => tools.length > 0 && JSON.stringify(messages[0]).includes(words));
    if (name) sent[name] = messages;
    return left[name]?.shift() ?? "The script has ended.";
  });
  return { ...api, sent };
}
