import { definePolicy, listUnknownCalls, memoryStore } from "toolrail";
import { describe, expect, it, onTestFinished } from "vitest";
import { accept, proxyOnPipes, says } from "../../../test/support/mcp.ts";
import { LONGEST_MESSAGE, readLines } from "./read-lines.ts";

const TOOLS = ["look", "pay"].map((name) => ({ name, inputSchema: { type: "object" } }));
const MODERN = {
  "io.modelcontextprotocol/protocolVersion": "2026-07-28",
  "io.modelcontextprotocol/clientCapabilities": { elicitation: {} },
};
const PING = '{"jsonrpc":"2.0","id":"ping","method":"ping"}';
const review = { review: { tools: "pay", after: { tool: "look", same: "id" } } };
const callLine = (id, name, args, more = "") =>
  `{"jsonrpc":"2.0","id":${id},"method":"tools/call","params":{"name":"${name}","arguments":${args}${more}}}`;

function side(input, output) {
  const lines = readLines(input);
  const line = async () => (await lines.next()).value;
  const write = (text) => output.write(`${text}\n`);
  const send = (message) => write(JSON.stringify({ jsonrpc: "2.0", ...message }));
  const next = async () => JSON.parse(await line());
  async function answer(result) {
    const request = await next();
    send({ id: request.id, result });
    return request;
  }
  return { line, next, write, send, answer };
}

/** The test plays both the client and the server, line by line. */
async function wire(rules, { options, extra, listed = true } = {}) {
  const proxy = proxyOnPipes(definePolicy({ version: 1, rules, ...extra }), options);
  onTestFinished(() => void proxy.fromServer.end());
  const client = side(proxy.toClient, proxy.fromClient);
  const server = side(proxy.toServer, proxy.fromServer);
  if (listed) {
    client.send({ id: 0, method: "tools/list" });
    await server.answer({ tools: TOOLS });
    await client.next();
  }
  async function expectNothingSent() {
    client.write(PING);
    expect(await server.line()).toBe(PING);
  }
  return { proxy, client, server, expectNothingSent };
}

describe("the relay", () => {
  it("passes other messages on as they were written, both ways", async () => {
    const { client, server } = await wire(review);
    const request = '{"jsonrpc":"2.0", "id":1,"method":"vendor/x","params":{"n":1.50,"s":"a\u2028b"}}';
    client.write(`\ufeff\r\n${request}\r`);
    expect(await server.line()).toBe(request);
    server.write(request);
    expect(await client.line()).toBe(request);
  });

  it("passes on nothing that it cannot read, and no call that it could not follow", async () => {
    const { client, expectNothingSent } = await wire(review);
    const notification = '{"jsonrpc":"2.0","method":"tools/call","params":{"name":"pay"}}';
    for (const line of ['{"id":1,', "7", '{"id":2}', notification, callLine(3, "look", '"{}"')]) client.write(line);
    for (const code of [-32700, -32600, -32600, -32602]) expect((await client.next()).error.code).toBe(code);
    await expectNothingSent();
  });

  it("judges each call of a JSON-RPC batch", async () => {
    const { client, expectNothingSent } = await wire(review);
    client.write(`[${callLine(1, "pay", '{"id":1}')}]`);
    expect(await client.next()).toMatchObject({ id: 1, result: { isError: true } });
    await expectNothingSent();
  });

  it("sends the server the arguments that it judged, with 64-bit ids exact", async () => {
    const { client, server } = await wire(review);
    client.write(callLine(1, "look", '{"id":1,"id":9007199254740993}'));
    const line = await server.line();
    expect(line).toContain('"arguments":{"id":9007199254740993}');
    server.send({ id: JSON.parse(line).id, result: says("seen") });
    await client.next();
    client.write(callLine(2, "pay", '{"id":9007199254740992}'));
    expect((await client.next()).result.isError).toBe(true);
    client.write(callLine(3, "pay", '{"id":9007199254740993}'));
    expect((await server.next()).params.name).toBe("pay");
  });

  it("reads every page of tools, and adds the think tool to the last", async () => {
    const { client, server } = await wire(review, { extra: { think: {} }, listed: false });
    client.send({ id: 1, method: "tools/list" });
    await server.answer({ tools: [TOOLS[0]], nextCursor: "2" });
    await server.answer({ tools: [TOOLS[1]] });
    expect((await client.next()).result).toEqual({ tools: [TOOLS[0]], nextCursor: "2" });
    client.send({ id: 2, method: "tools/list", params: { cursor: "2" } });
    await server.answer({ tools: [TOOLS[1]] });
    expect((await client.next()).result.tools.map(({ name }) => name)).toEqual(["pay", "think"]);
  });

  it("spends nothing on a call that is cancelled before it is sent", async () => {
    const { client, server } = await wire({ once: { tools: "pay", limit: 1 } }, { listed: false });
    client.write(callLine(1, "pay", '{"id":1}'));
    client.send({ method: "notifications/cancelled", params: { requestId: 1 } });
    client.write(callLine(2, "pay", '{"id":2}'));
    await server.answer({ tools: TOOLS });
    expect((await server.answer(says("paid"))).params.arguments).toEqual({ id: 2 });
    expect((await client.next()).id).toBe(2);
  });

  it("takes an approval only for the call that was shown, and only once", async () => {
    const { client, server, expectNothingSent } = await wire({ ask: { tools: "pay", approve: true } });
    async function pay(amount, requestState) {
      const inputResponses = { approval: accept(true) };
      const params = { name: "pay", arguments: { amount }, _meta: MODERN, requestState, inputResponses };
      client.send({ id: 1, method: "tools/call", params });
      return (await client.next()).result;
    }
    const { resultType, requestState } = await pay(5);
    expect(resultType).toBe("input_required");
    expect((await pay(5000, requestState)).resultType).toBe("input_required");
    const [result, sent] = await Promise.all([pay(5, requestState), server.answer(says("paid"))]);
    expect([result.isError, sent.params.arguments, sent.params.requestState]).toEqual([
      false,
      { amount: 5 },
      undefined,
    ]);
    expect((await pay(5, requestState)).resultType).toBe("input_required");
    await expectNothingSent();
  });

  it("takes a task's result for evidence, and not its handle", async () => {
    const { client, server } = await wire(review);
    client.write(callLine(1, "look", '{"id":1}', ',"task":{}'));
    await server.answer({ task: { taskId: "t", status: "working" } });
    await client.next();
    client.write(callLine(2, "pay", '{"id":1}'));
    expect((await client.next()).result.isError).toBe(true);
    client.send({ id: 3, method: "tasks/result", params: { taskId: "t" } });
    await server.answer(says("seen"));
    await client.next();
    client.write(callLine(4, "pay", '{"id":1}'));
    expect((await server.next()).params.name).toBe("pay");
  });

  it("answers open calls with an error when the server dies, and records an unknown outcome", async () => {
    const store = memoryStore();
    const { proxy, client, server } = await wire({ two: { tools: "pay", limit: 2 } }, { options: { store } });
    for (const id of [1, 2]) {
      client.write(callLine(id, "pay", `{"id":${id}}`));
      await server.next();
    }
    proxy.fromServer.end();
    const message = "The MCP server exited with code 1. The call may or may not have taken effect.";
    for (const id of [1, 2]) expect(await client.next()).toMatchObject({ id, error: { message } });
    expect((await proxy.ended).message).toBe("The MCP server exited with code 1.");
    expect(await listUnknownCalls(store)).toHaveLength(2);
  });

  it("records the result of a call that is open when the client leaves", async () => {
    const store = memoryStore();
    const { proxy, client, server } = await wire({ once: { tools: "pay", limit: 1 } }, { options: { store } });
    client.write(callLine(1, "pay", "{}"));
    const closed = proxy.close();
    await server.answer(says("paid"));
    expect(await closed).toBeUndefined();
    expect(await listUnknownCalls(store)).toEqual([]);
  });

  it("cuts off a message past the limit", async () => {
    const { proxy } = await wire(review);
    proxy.fromClient.write("x".repeat(LONGEST_MESSAGE + 1));
    expect((await proxy.ended).message).toContain("more than 64 MiB");
  });
});
