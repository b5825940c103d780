import { readFileSync } from "node:fs";
import { Command } from "commander";
import { definePolicy, memoryStore } from "toolrail";
import { guardConversation } from "toolrail/claude-agent";
import { guardTools, toolrailMiddleware } from "toolrail/langchain";
import { reportNode, toolrailNodes } from "toolrail/langgraph";
import { runMcpProxy } from "toolrail/mcp";
import { expect, it } from "vitest";
import { addHookCommand } from "../src/cli/hook.ts";
import { addMcpCommand } from "../src/cli/mcp.ts";
import { Guard as MastraGuard } from "../src/hosts/mastra/guard.ts";
import { connectUnder, proxyOnPipes } from "./support/mcp.ts";

const read = (path) => readFileSync(new URL(`../${path}`, import.meta.url), "utf8");
const tablesOf = (page) => (read(`docs/${page}.md`).match(/^\| (option|flag) \|.*\n(\|.*\n)+/gm) ?? []).join("");
const rowsOf = (page) => [...tablesOf(page).matchAll(/^\| `([\w-]+)[^|]*\|(?: `(--[\w-]+))?/gm)];
const shared = [...read("src/runtime/options.ts").matchAll(/interface (?:Enforce|Open|Steering)Options \{(.*?)\n\}/gs)]
  .flatMap(([, body]) => [...body.matchAll(/readonly (\w+)\?/g)])
  .map(([, name]) => name);

it("documents each shared option once", () => {
  expect(shared).toEqual(expect.arrayContaining(["store", "id", "visibility"]));
  expect(rowsOf("options").map(([, name]) => name)).toEqual(expect.arrayContaining(shared));
  for (const page of ["conversations", "langchain", "langgraph", "ai-sdk", "openai-agents", "mastra", "mcp"])
    expect(
      rowsOf(page)
        .filter(([, name]) => shared.includes(name))
        .map(([row]) => row),
      page,
    ).toEqual([]);
});

it("names a flag after its option, in both commands", () => {
  const program = new Command();
  addMcpCommand(program);
  addHookCommand(program);
  const flags = rowsOf("options").filter(([, , flag]) => flag);
  expect(flags.length).toBeGreaterThan(5);
  for (const command of program.commands) {
    for (const [, name, flag] of flags) {
      const others = { onDecision: "log", id: command.name() === "mcp" ? "conversation" : undefined };
      const expected = name in others ? others[name] : name;
      expect(command.options.find(({ long }) => long === flag)?.attributeName(), flag).toBe(expected);
    }
  }
});

const policy = definePolicy({ version: 1 });
const agent = { model: { bindTools() {} }, tools: [] };
const task = { role: "", prompt: "", reportKey: "report" };
const ALL = ["id", "state", "context"];

it.each([
  ["toolrailMiddleware", ALL, (options) => toolrailMiddleware(policy, options)],
  ["guardTools", ALL, (options) => guardTools(policy, [], options)],
  ["toolrailNodes", ALL, (options) => toolrailNodes(policy, { ...agent, ...options })],
  ["reportNode", ALL, (options) => reportNode(policy, { ...agent, ...task, ...options })],
  ["guardAgent", ALL, (options) => new MastraGuard(policy, options)],
  ["the Claude hooks", ["id", "state"], (options) => guardConversation(policy, options)],
  ["the MCP proxy", ["state", "conversation"], (options) => runMcpProxy(policy, { command: ["absent"], ...options })],
])("%s refuses %j, which it would ignore", async (_, names, setUp) => {
  for (const name of names) await expect(async () => setUp({ [name]: "x" })).rejects.toThrow(`takes no \`${name}\``);
});

it("lets a host with no `facts`, as under a command, go without a rule that loads one", async () => {
  const facts = { open: { load: true, key: "command" } };
  const rules = { loaded: { tools: "Bash", allow: "open[args.command]" }, once: { tools: "Bash", limit: 1 } };
  const loading = definePolicy({ version: 1, facts, rules });
  const needs = /can't enforce "loaded", which needs a function in `facts`.*`unenforced`/;
  expect(() => guardConversation(loading, { store: memoryStore() })).toThrow(needs);
  expect((await proxyOnPipes(loading).ended).message).toMatch(needs);

  const unenforced = ["loaded"];
  const { call, ran } = await connectUnder("SDK 1", rules, {
    tools: ["Bash"],
    extra: { facts },
    options: { unenforced },
  });
  const [hook] = guardConversation(loading, { store: memoryStore(), unenforced }).hooks.PreToolUse[0].hooks;
  const event = { hook_event_name: "PreToolUse", session_id: "s", cwd: "/", tool_name: "Bash" };
  const decisions = [];
  for (const tool_use_id of ["1", "2"]) {
    await call("Bash", { command: "ls" });
    const output = await hook({ ...event, tool_use_id, tool_input: { command: "ls" } });
    decisions.push(output.hookSpecificOutput?.permissionDecision);
  }
  expect([ran.length, decisions]).toEqual([1, [undefined, "deny"]]);
});
