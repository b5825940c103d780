import { once } from "node:events";
import { StdioServerTransport } from "@modelcontextprotocol/server/stdio";
import { definePolicy, listUnknownCalls, memoryStore } from "toolrail";
import { describe, expect, it, onTestFinished, vi } from "vitest";
import { serveHttp } from "../../../test/support/http-mcp.ts";
import { accept, officialClient, proxyOnPipes, says } from "../../../test/support/mcp.ts";
import { connectRemote } from "./remote-server.ts";

const TOKEN = "s3cret-token";
const PAY = { type: "object", properties: { region: { type: "string", "x-mcp-header": "Region" } } };
const TOOLS = [
  { name: "look", inputSchema: { type: "object" } },
  { name: "pay", inputSchema: PAY },
];
const ONCE = { once: { tools: "pay", limit: { max: 1, count: "successes" } } };
const isPayment = ({ message }) => message.params?.name === "pay";
const eventually = (check) => vi.waitFor(check, { timeout: 30_000 });

async function connect(kind, rules, { execute = () => says("done"), intercept, elicit } = {}) {
  const server = await serveHttp({ tools: TOOLS, execute, intercept });
  const [store, headers] = [memoryStore(), { Authorization: `Bearer ${TOKEN}` }];
  const proxy = proxyOnPipes(definePolicy({ version: 1, rules }), { store }, () =>
    connectRemote({ url: server.url, headers }),
  );
  onTestFinished(proxy.close);
  const { client, call } = officialClient(kind, elicit);
  await client.connect(new StdioServerTransport(proxy.toClient, proxy.fromClient));
  return { ...server, ...proxy, store, client, call };
}

describe.each([
  ["SDK 1", "2025-11-25"],
  ["SDK 2 on revision 2026-07-28", "2026-07-28"],
])("a remote server, with %s", (kind, revision) => {
  it("gets only what the policy allows, with its headers, and its progress comes back", async () => {
    const rules = { ...ONCE, seen: { tools: "pay", after: "look" }, ask: { tools: "pay", approve: true } };
    const progress = [];
    const execute = async (_tool, _args, { _meta, notify }) => {
      const progressToken = _meta?.progressToken;
      if (progressToken === undefined) return says("done");
      await notify({ method: "notifications/progress", params: { progressToken, progress: 1 } });
      await eventually(() => expect(progress).toEqual([{ progress: 1 }]));
      return says("looked");
    };
    const { call, callsOf, requests } = await connect(kind, rules, { execute, elicit: () => accept(true) });
    expect((await call("pay")).text).toContain("look");
    expect((await call("look", {}, { onprogress: (update) => progress.push(update) })).text).toBe("looked");
    expect([(await call("pay", { region: "Zürich" })).text, (await call("pay")).isError]).toEqual(["done", true]);
    expect(callsOf("pay").map(({ headers }) => [headers["mcp-protocol-version"], headers["mcp-param-region"]])).toEqual(
      [[revision, revision === "2026-07-28" ? "=?base64?WsO8cmljaA==?=" : undefined]],
    );
    expect(new Set(requests.map(({ headers }) => headers.authorization))).toEqual(new Set([`Bearer ${TOKEN}`]));
  });

  it.each([
    ["drops the connection", (response) => response.destroy()],
    ["ends its stream", (response) => response.writeHead(200, { "content-type": "text/event-stream" }).end()],
    ["breaks off its JSON", (response) => response.writeHead(200, { "content-type": "application/json" }).end('{"a')],
    [
      "answers another request",
      (response) =>
        response.writeHead(200, { "content-type": "application/json" }).end('{"jsonrpc":"2.0","id":"x","result":{}}'),
    ],
    ["only accepts", (response) => response.writeHead(202).end()],
    ["is behind a failing gateway", (response) => response.writeHead(503, { "retry-after": "0" }).end()],
    ["repeats the token that it rejects", (response) => response.writeHead(401).end(`Bad token ${TOKEN}`)],
  ])("leaves a call unknown, sends it once and goes on, when it %s", async (_, answer) => {
    const intercept = (request, response) => isPayment(request) && answer(response);
    const { call, callsOf, store } = await connect(kind, ONCE, { intercept });
    await expect(call("pay")).rejects.toThrow(/^(?!.*s3cret).*may or may not have taken effect/s);
    expect([(await call("pay")).isError, (await call("look")).text, callsOf("pay").length]).toEqual([true, "done", 1]);
    expect(await listUnknownCalls(store)).toMatchObject([{ tool: "pay" }]);
  });

  it("does so too when the connection drops while the tool runs", async () => {
    let ran = 0;
    const execute = () => {
      ran++;
      setImmediate(proxy.dropConnections);
      return new Promise(() => {});
    };
    const proxy = await connect(kind, ONCE, { execute });
    await expect(proxy.call("pay")).rejects.toThrow("was not sent again");
    expect([ran, (await listUnknownCalls(proxy.store)).length]).toEqual([1, 1]);
  });

  it("hears of a cancellation", async () => {
    const [cancel, heard] = [new AbortController(), vi.fn()];
    const execute = async (_tool, _args, { signal }) => {
      cancel.abort();
      heard(await once(signal, "abort"));
      return says("stopped");
    };
    const { call } = await connect(kind, {}, { execute });
    await expect(call("pay", {}, { signal: cancel.signal })).rejects.toThrow();
    await eventually(() => expect(heard).toHaveBeenCalled());
  });
});

describe("a remote server with a session", () => {
  it("may ask the client a question and announce new tools, and its session is ended at the close", async () => {
    const params = { message: "Sure?", requestedSchema: { type: "object", properties: {} } };
    const execute = async (_tool, _args, { send }) =>
      says((await send({ method: "elicitation/create", params })).action);
    const { call, client, close, requests, sessionServer } = await connect(
      "SDK 2",
      {},
      { execute, elicit: () => ({ action: "decline" }) },
    );
    expect((await call("look")).text).toBe("decline");
    const changed = new Promise((resolve) =>
      client.setNotificationHandler("notifications/tools/list_changed", resolve),
    );
    await eventually(() => expect(requests.map(({ method }) => method)).toContain("GET"));
    await sessionServer.sendToolListChanged();
    await changed;
    expect([await close(), requests.at(-1).method]).toEqual([undefined, "DELETE"]);
  });

  it("stops the proxy when it has forgotten the session", async () => {
    const intercept = (request, response) => isPayment(request) && response.writeHead(404).end();
    const { call, ended } = await connect("SDK 1", {}, { intercept });
    await expect(call("pay")).rejects.toThrow("HTTP 404");
    expect((await ended).message).toContain("it has ended the session");
  });

  it("is found by a client that asks for the newer revision first", async () => {
    const intercept = ({ headers }, response) => headers["mcp-method"] && response.writeHead(400).end("No session.");
    const { call } = await connect("SDK 2, negotiating", {}, { intercept });
    expect((await call("look")).text).toBe("done");
  });
});

it.each([
  ["application/json", (json) => json.replaceAll(":", ":\r\n ")],
  ["text/event-stream", (json) => `id: 12345678901234567891\r\ndata: ${json}\r\n\r\n`],
])("keeps a 64-bit integer exact both ways, in %s", async (type, wrap) => {
  const answer = wrap('{"jsonrpc":"2.0","id":1,"result":{"n":9007199254740995}}');
  const { url, requests } = await serveHttp({
    intercept: (_request, response) => response.writeHead(200, { "content-type": type }).end(answer),
  });
  const remote = await connectRemote({ url });
  onTestFinished(() => remote.stop(0));
  const request = '{"jsonrpc":"2.0","id":1,"method":"x","params":{"n":9007199254740993}}';
  remote.stdin.write(`${request}\n`);
  expect(String(await once(remote.stdout, "data"))).toContain('{"n":9007199254740995}');
  expect(requests[0].body).toBe(request);
});

it.each([
  [200, '{"jsonrpc":"2.0","id":1,"error":{"code":-32001,"message":"Bad s3cret/a+b","data":["s3cret/a+b"]}}'],
  [403, '{"jsonrpc":"2.0","id":1,"error":{"code":-32001,"message":"Bad s3cret\\/a\\u002Bb"}}'],
  [403, '{"detail":"Bad s3cret\\/a+b"}'],
  [403, "Bad s3cret%2Fa%2Bb"],
])("hides a token that an error repeats, as in HTTP %i %s", async (status, body) => {
  const { url } = await serveHttp({
    intercept: (_request, response) => response.writeHead(status, { "content-type": "application/json" }).end(body),
  });
  const remote = await connectRemote({ url, headers: { Authorization: "Bearer s3cret/a+b" } });
  onTestFinished(() => remote.stop(0));
  remote.stdin.write('{"jsonrpc":"2.0","id":1,"method":"x"}\n');
  expect(String(await once(remote.stdout, "data"))).toMatch(/^(?!.*s3cret).*Bad \[hidden\]/);
});

it("says how to give a token when the server asks for one", async () => {
  const intercept = (_request, response) => response.writeHead(401).end();
  await expect(connect("SDK 1", {}, { intercept })).rejects.toThrow(/HTTP 401.*--token-env/);
});

it("does not follow a redirect to another origin", async () => {
  const other = await serveHttp({ tools: TOOLS });
  const intercept = (request, response) => isPayment(request) && response.writeHead(307, { location: other.url }).end();
  await expect((await connect("SDK 1", {}, { intercept })).call("pay")).rejects.toThrow("HTTP 307");
  expect(other.requests).toEqual([]);
});

it("refuses a bad URL or header before it connects, and repeats neither", async () => {
  const { url, requests } = await serveHttp({});
  for (const [address, message] of [
    [{ url: TOKEN }, "must start with https://"],
    [{ url: url.replace("//", `//me:${TOKEN}@`) }, "Leave the user and the password out"],
    [{ url, headers: { [`Authorization: ${TOKEN}`]: "x" } }, "A header's name"],
    [{ url, headers: { Authorization: `${TOKEN}\nX: y` } }, "line break"],
  ]) {
    const error = await connectRemote(address).catch((thrown) => thrown);
    expect([error.message.includes(message), error.message.includes(TOKEN)], message).toEqual([true, false]);
  }
  expect(requests).toEqual([]);
});
