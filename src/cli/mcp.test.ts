import { spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { createRequire } from "node:module";
import { dirname, join } from "node:path";
import { text } from "node:stream/consumers";
import { fileURLToPath } from "node:url";
import { StdioClientTransport as NewTransport } from "@modelcontextprotocol/client/stdio";
import { StdioClientTransport as OldTransport } from "@modelcontextprotocol/sdk/client/stdio.js";
import { listUnknownCalls } from "toolrail";
import { describe, expect, it, onTestFinished, vi } from "vitest";
import { databases, openStore, scratchFile } from "../../test/support/databases.ts";
import { serveHttp } from "../../test/support/http-mcp.ts";
import { accept, officialClient, says } from "../../test/support/mcp.ts";

const node = process.execPath;
const CLI = ["--import", "tsx", fileURLToPath(new URL("main.ts", import.meta.url)), "mcp"];
const serverPath = (name) =>
  createRequire(import.meta.url).resolve(`@modelcontextprotocol/server-${name}/dist/index.js`);
const EVERYTHING = [serverPath("everything"), "stdio"];
const SLOW = "trigger-long-running-operation";

function fileWith(name, content) {
  const path = scratchFile(name);
  writeFileSync(path, content);
  return path;
}
const policyFlag = (rules) => ["--policy", fileWith("policy.json", JSON.stringify({ version: 1, rules }))];
const proxied = (rules, flags, server) => [...CLI, ...policyFlag(rules), ...flags, "--", node, ...server];

async function connect(kind, args, elicit, env?) {
  const { client, call } = officialClient(kind, elicit);
  const Transport = kind === "SDK 1" ? OldTransport : NewTransport;
  onTestFinished(() => client.close());
  await client.connect(new Transport({ command: node, args, env, stderr: "ignore" }));
  return { client, call };
}

async function finished(child) {
  const [stdout, stderr, [code]] = await Promise.all([text(child.stdout), text(child.stderr), once(child, "close")]);
  return { stdout, stderr, code };
}

it("asks the loaders of --facts", async () => {
  const policy = {
    version: 1,
    facts: { may: { load: true, key: "message" } },
    rules: { r: { tools: "echo", allow: "may[args.message]" } },
  };
  const flags = [
    ...["--policy", fileWith("policy.json", JSON.stringify(policy))],
    ...["--facts", fileWith("loaders.cjs", "exports.facts = { may: async (message) => message === 'yes' };")],
  ];
  const { call } = await connect("SDK 1", [...CLI, ...flags, "--", node, ...EVERYTHING]);
  expect((await call("echo", { message: "yes" })).text).toBe("Echo: yes");
  expect((await call("echo", { message: "no" })).text).toContain("echo was not run");
});

describe.each(["SDK 1", "SDK 2, negotiating"])("toolrail mcp with %s", (kind) => {
  it("guards the filesystem server, with a context, an approval and a log", async () => {
    const path = fileWith("notes.txt", "old");
    const log = scratchFile("log.jsonl");
    const rules = {
      read: { tools: "write_file", after: { tool: "read_text_file", same: "path" } },
      ask: { tools: "write_file", approve: true },
      admin: { tools: "create_directory", allow: "context.admin" },
    };
    const flags = ["--log", log, "--context", '{"admin": false}'];
    const { call } = await connect(kind, proxied(rules, flags, [serverPath("filesystem"), dirname(path)]), () =>
      accept(true),
    );

    await call("create_directory", { path: `${path}.d` });
    await call("write_file", { path, content: "blind" });
    // The server reports a missing file as an error result, which is no evidence.
    await call("read_text_file", { path: `${path}.new` });
    await call("write_file", { path: `${path}.new`, content: "blind" });
    expect([existsSync(`${path}.d`), existsSync(`${path}.new`)]).toEqual([false, false]);
    expect((await call("read_text_file", { path })).text).toBe("old");
    await call("write_file", { path, content: "new" });
    expect(readFileSync(path, "utf8")).toBe("new");

    const lines = readFileSync(log, "utf8").trim().split("\n").map(JSON.parse);
    const refusals = lines.filter(({ verdict }) => verdict === "refuse");
    expect(refusals.map((line) => line.rules)).toEqual([["admin"], ["read"], ["read"]]);
  });

  it("shows the everything server as it is, with progress and its own questions", async () => {
    const elicit = () => ({ action: "accept", content: { name: "typed in the form" } });
    const direct = await connect(kind, EVERYTHING, elicit);
    const { client, call } = await connect(
      kind,
      proxied({ once: { tools: "echo", limit: 1 } }, ["--per-process"], EVERYTHING),
      elicit,
    );
    for (const ask of [
      (one) => one.ping(),
      (one) => one.listPrompts(),
      (one) => one.getPrompt({ name: "simple-prompt" }),
      (one) => one.listResources(),
      (one) => one.readResource({ uri: "demo://resource/static/document/features.md" }),
      (one) => one.listTools(),
      (one) => one.getServerCapabilities(),
      (one) => one.callTool({ name: "get-tiny-image", arguments: {} }),
      (one) => one.callTool({ name: "get-structured-content", arguments: { location: "Chicago" } }),
    ]) {
      expect(await ask(client)).toEqual(await ask(direct.client));
    }
    const progress = [];
    await call(SLOW, { duration: 1.5, steps: 3 }, { onprogress: (update) => progress.push(update) });
    expect(progress[0]).toEqual({ progress: 1, total: 3 });
    expect((await call("trigger-elicitation-request")).text).toContain("typed in the form");
    expect((await call("echo", { message: "é😀\u2028" })).text).toContain("é😀\u2028");
    expect((await call("echo", { message: "again" })).isError).toBe(true);
  });
});

describe("toolrail mcp", () => {
  it("reaches a remote server with headers from the environment, and keeps its limit across a restart", async () => {
    const tools = [{ name: "pay", inputSchema: { type: "object" } }];
    const { url, callsOf } = await serveHttp({ tools, execute: () => says("paid") });
    const log = scratchFile("log.jsonl");
    const flags = ["--url", url, "--token-env", "TOKEN", "--header-env", "X-Team=TEAM", "--log", log];
    const kept = ["--store", `${scratchFile("state")}/`, "--conversation", "one"];
    const args = [...CLI, ...policyFlag({ once: { tools: "pay", limit: 1 } }), ...flags, ...kept];
    for (const [kind, isError] of [
      ["SDK 1", false],
      ["SDK 2 on revision 2026-07-28", true],
    ]) {
      const { client, call } = await connect(kind, args, undefined, { TOKEN: "s3cret\r\n", TEAM: "red" });
      expect((await call("pay")).isError).toBe(isError);
      await client.close();
    }
    expect(callsOf("pay")).toMatchObject([{ headers: { authorization: "Bearer s3cret", "x-team": "red" } }]);
    expect(readFileSync(log, "utf8")).not.toContain("s3cret");
  });

  for (const { name, skip, create } of databases) {
    it.skipIf(skip)(`keeps a call spent after its server is killed, in ${name}`, async () => {
      const store = await create();
      const pidFile = scratchFile("pid");
      const tellPid = fileWith(
        "pid.cjs",
        `require("fs").writeFileSync(${JSON.stringify(pidFile)}, String(process.pid))`,
      );
      const flags = ["--store", store, "--conversation", "one"];
      const args = proxied({ once: { tools: SLOW, limit: { max: 1, count: "successes" } } }, flags, [
        "-r",
        tellPid,
        ...EVERYTHING,
      ]);

      const first = await connect("SDK 1", args);
      const onprogress = () => process.kill(Number(readFileSync(pidFile, "utf8")), "SIGKILL");
      await expect(first.call(SLOW, { duration: 100, steps: 100 }, { onprogress })).rejects.toThrow(
        "The MCP server was ended by SIGKILL. The call may or may not have taken effect.",
      );
      expect(await listUnknownCalls(openStore(store))).toMatchObject([{ conversation: "one", tool: SLOW }]);
      const second = await connect("SDK 2", args);
      expect((await second.call(SLOW, { duration: 0, steps: 1 })).isError).toBe(true);
    });
  }

  it("writes a log of overlapping calls that the audit replays to the same decisions", async () => {
    const log = scratchFile("log.jsonl");
    const rules = { fresh: { tools: "echo", after: { tool: "get-sum", until: SLOW } } };
    const { call } = await connect("SDK 1", proxied(rules, ["--log", log], EVERYTHING));
    const sumThenEcho = async () => {
      await call("get-sum", { a: 1, b: 2 });
      return (await call("echo", { message: "hello" })).isError;
    };
    const cancel = new AbortController();
    const slow = expect(call(SLOW, { duration: 100, steps: 1 }, { signal: cancel.signal })).rejects.toThrow();
    expect(await sumThenEcho()).toBe(true);
    cancel.abort();
    await slow;
    await vi.waitUntil(() => readFileSync(log, "utf8").includes('"outcome":"unknown"'), 30_000);
    expect(await sumThenEcho()).toBe(false);

    const audit = [...CLI.slice(0, -1), "audit", ...policyFlag(rules), "--format", "json", log];
    const report = JSON.parse((await finished(spawn(node, audit))).stdout);
    expect(report).toMatchObject({ violations: [], changes: [], refusals: [{ call: 2, rule: "fresh" }] });
  });

  it("follows a task of the everything server to its result", async () => {
    const rules = { first: { tools: "echo", after: "simulate-research-query" } };
    const { client, call } = await connect("SDK 1", proxied(rules, [], EVERYTHING));
    await client.listTools();
    const refused = {};
    const params = { name: "simulate-research-query", arguments: { topic: "rails" } };
    for await (const { type } of client.experimental.tasks.callToolStream(params, undefined, { task: {} })) {
      if (type !== "taskStatus") refused[type] = (await call("echo", { message: type })).isError;
    }
    expect(refused).toEqual({ taskCreated: true, result: false });
  });

  const owed = { tested: { tools: "edit", followedBy: "run_tests" } };
  it.each([
    ["a rule that needs answers", owed, [], /tested.*unenforced/s],
    ["a rule that needs turns", { each: { tools: "a", limit: { max: 1, scope: "turn" } } }, [], /each.*unenforced/s],
    [
      "a limit that a restart would reset",
      { once: { tools: "a", limit: 1 } },
      [],
      /"once" would start anew.*--per-process/,
    ],
    ["a URL beside the command", {}, ["--url", "not one"], /Name one MCP server/],
    ["a token in place of its variable", {}, ["--token-env", "s3cret"], /^(?!.*s3cret).*not set/s],
    ["a conversation with no store", {}, ["--conversation", "a"], /needs --store/],
    ["a store of another kind", {}, ["--store", "redis://127.0.0.1"], /SQLite file, or a postgres/],
    ["a context that does not parse", {}, ["--context", '{"a": '], /--context/],
    ["a log in a missing folder", {}, ["--log", join("no such folder", "log")], /Cannot write the decision log/],
  ])("stops before it starts the server, given %s", async (_, rules, flags, message) => {
    const result = await finished(spawn(node, proxied(rules, flags, ["-e", "console.error('STARTED')"])));
    expect(result).toEqual({ code: 2, stdout: "", stderr: expect.stringMatching(message) });
    expect(result.stderr).not.toContain("STARTED");
  });

  it("tells the operator of a warning, and of a rule that could not be checked", async () => {
    const rules = {
      admin: { tools: "echo", allow: "context.admin" },
      none: { tools: "echo", allow: "false", mode: "warn" },
    };
    const proxy = spawn(node, proxied(rules, [], EVERYTHING));
    proxy.stdout.once("data", () => proxy.stdin.end());
    proxy.stdin.write('{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"echo"}}\n');
    const [stderr] = await Promise.all([text(proxy.stderr), once(proxy, "close")]);
    expect(stderr).toContain("toolrail: warning: echo breaks none");
    expect(stderr).toMatch(/toolrail: admin could not be checked for echo: .*admin/);
  });

  it("says that there is no such program", async () => {
    const result = await finished(spawn(node, [...CLI, ...policyFlag({}), "--", scratchFile("absent")]));
    expect(result).toMatchObject({ code: 2, stderr: expect.stringContaining("there is no such program") });
  });

  it.each([
    ["the client leaves", (proxy) => proxy.stdin.end()],
    ["it gets SIGTERM", (proxy) => proxy.kill("SIGTERM")],
  ])("starts with --unenforced, and ends even a stubborn server when %s", async (_, leave) => {
    const stubborn = "process.on('SIGTERM', () => {}); setTimeout(() => {}, 1e5); console.error(String(process.pid))";
    const proxy = spawn(node, proxied(owed, ["--unenforced", "tested"], ["-e", stubborn]));
    const pid = Number((await once(proxy.stderr, "data")).toString());
    leave(proxy);
    expect(await once(proxy, "close")).toEqual([0, null]);
    expect(() => process.kill(pid, 0)).toThrow("ESRCH");
  });
});
