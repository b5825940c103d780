import { existsSync, mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { createRequire } from "node:module";
import { tmpdir } from "node:os";
import { join } from "node:path";
import fc from "fast-check";
import { afterAll, describe, expect, it, vi } from "vitest";
import { parse } from "yaml";
import { hasSharedTraces, sharedTrace } from "../../test/support/shared.ts";
import { check } from "../check/check.ts";
import { importTools } from "../check/import-tools.ts";
import { initAction } from "../cli/init-action.ts";
import { parsePolicy } from "../policy/parse-policy.ts";
import { runScenarios } from "../scenarios/run-scenarios.ts";

const scratch = mkdtempSync(join(tmpdir(), "toolrail-init-"));
afterAll(() => rmSync(scratch, { recursive: true }));
vi.spyOn(console, "log").mockImplementation(() => {});
const newFolder = () => mkdtempSync(join(scratch, "out-"));

const defined = (name, required = [], annotations?) => ({
  name,
  annotations,
  inputSchema: { properties: Object.fromEntries(required.map((key) => [key, { type: "string" }])), required },
});
/** As a reader would, who takes every guess. */
const uncommented = (text) => text.replace(/^( *)# (?= *(- |(?!yaml-)[a-z][\w-]*:( |$)))/gm, "$1");

/** Runs init, and holds what it wrote to `check` and `test`. */
async function init(source: { tools?: string; command?: string[] }) {
  const out = newFolder();
  await initAction(source.command ?? [], { tools: source.tools, out });
  const text = readFileSync(join(out, "policy.yaml"), "utf8");
  const tools = await importTools(source.tools ?? join(out, "tools.json"));
  for (const policy of [text, uncommented(text).replace(/^rules:\s*$(?![\s\S])/m, "")]) {
    expect(check(parsePolicy(policy), { tools }).errors).toEqual([]);
  }
  const results = await runScenarios(join(out, "scenarios.yaml"));
  expect(results.filter(({ failure }) => failure)).toEqual([]);
  return { text, policy: parse(text), guessed: parse(uncommented(text)), results };
}

function initFrom(definitions) {
  const tools = join(newFolder(), "tools.json");
  writeFileSync(tools, JSON.stringify(definitions));
  return init({ tools });
}

it("pairs each write with the lookup of the same thing", async () => {
  const { policy, results } = await initFrom([
    defined("get_repo", ["owner", "repo_name"]),
    defined("get_issue", ["owner", "repo_name", "issue_number"]),
    defined("close_issue", ["issue_number", "owner", "repo_name"]),
    defined("getOrder", ["id"]),
    defined("getUser", ["id"]),
    defined("deleteUser", ["id"]),
    defined("cancelOrder", ["id"]),
    defined("refundOrder", ["id", "amount"]),
    defined("search_flights", ["date"]),
    defined("book_flight", ["date"]),
  ]);
  expect(policy.rules).toEqual({
    "look-up-issue-first": {
      tools: "close_issue",
      after: { tool: "get_issue", same: ["owner", "repo_name", "issue_number"] },
    },
    "look-up-user-first": { tools: "deleteUser", after: { tool: "getUser", same: "id" } },
    "look-up-order-first": { tools: ["cancelOrder", "refundOrder"], after: { tool: "getOrder", same: "id" } },
  });
  expect(results).toHaveLength(3);
});

it("comments out what it only guessed at", async () => {
  const { policy, guessed } = await initFrom([
    defined("get_user", ["user_id"]),
    defined("ping", [], { readOnlyHint: true }),
    defined("create_user", ["user_id"]),
    defined("nudge", ["user_id"]),
    defined("send_fax"),
  ]);
  expect(policy).toEqual({ version: 1, readOnly: ["ping"] });
  expect(guessed.readOnly).toEqual(["ping", "get_user"]);
  expect(Object.values(guessed.rules)).toEqual([
    { tools: ["create_user", "nudge"], after: { tool: "get_user", same: "user_id" } },
    { tools: "send_fax", approve: true },
  ]);
});

it("writes files that pass, whatever the tools are called", async () => {
  const word = fc.constantFrom(
    "get",
    "delete",
    "user",
    "id",
    "true",
    "1",
    "#",
    ": x",
    "\nrules:",
    "é",
    "'",
    '"',
    "*",
    "&a",
  );
  const name = fc.array(word, { minLength: 1, maxLength: 3 }).map((words) => words.join("_"));
  const keys = fc.uniqueArray(fc.oneof(fc.constant("user_id"), name), { maxLength: 2 });
  const tools = fc.uniqueArray(fc.tuple(name, keys), { selector: ([called]) => called, maxLength: 8 });
  await fc.assert(
    fc.asyncProperty(tools, async (drawn) => {
      const lookups = drawn.map(([, required], index) => defined(`list_${index}`, required));
      await initFrom([defined("plain"), ...drawn.map(([called, required]) => defined(called, required)), ...lookups]);
    }),
    { seed: 1, numRuns: 40 },
  );
});

it.skipIf(!hasSharedTraces)("guards every change to a reservation in the tau-bench airline", async () => {
  const { policy } = await init({ tools: sharedTrace("domains/airline-tools.json") });
  expect(policy.rules["look-up-reservation-first"]).toEqual({
    tools: ["cancel_reservation", ...["baggages", "flights", "passengers"].map((part) => `update_reservation_${part}`)],
    after: { tool: "get_reservation_details", same: "reservation_id" },
  });
});

it("overwrites nothing, and then writes nothing", async () => {
  const out = newFolder();
  writeFileSync(join(out, "scenarios.yaml"), "mine");
  await expect(initAction([], { tools: "tools.json", out })).rejects.toThrow(/keep .*scenarios.yaml/);
  expect([readdirSync(out), readFileSync(join(out, "scenarios.yaml"), "utf8")]).toEqual([["scenarios.yaml"], "mine"]);
});

it("takes a folder as --out, and names the schema from there", async () => {
  const out = newFolder();
  const tools = join(out, "names.json");
  writeFileSync(tools, '["pay"]');
  await expect(initAction([], { tools, out: tools })).rejects.toThrow(/--out takes a folder/);
  await initAction([], { tools, out });
  const [, schema] = /\$schema=(.*)/.exec(readFileSync(join(out, "policy.yaml"), "utf8"));
  expect(join(out, schema)).toBe(join(process.cwd(), "node_modules/toolrail/dist/policy.schema.json"));
});

it.each([
  [[], undefined],
  [["tools.json"], undefined],
  [["src/tools.ts"], undefined],
  [["server"], "tools.json"],
])("shows both ways to name the tools, given %j and %j", (command, tools) =>
  expect(initAction(command, { tools, out: newFolder() })).rejects.toThrow(/--tools FILE.*-- COMMAND/s),
);

describe("from an MCP server", () => {
  it("takes the filesystem server's word on what only reads", async () => {
    const server = createRequire(import.meta.url).resolve("@modelcontextprotocol/server-filesystem/dist/index.js");
    const { policy } = await init({ command: [process.execPath, server, scratch] });
    expect(policy.readOnly).toContain("directory_tree");
    expect(policy.readOnly).not.toContain("write_file");
    // A new file can't be read first.
    expect(Object.values(policy.rules)).toMatchObject([{ tools: "edit_file", after: { same: "path" } }]);
    expect(policy.rules["look-up-file-first"].after.tool[0]).toBe("read_text_file");
  });

  it("reads every page from a server that speaks only the newer revision", async () => {
    const server = `import { Server } from "@modelcontextprotocol/server";
      import { serveStdio } from "@modelcontextprotocol/server/stdio";
      serveStdio(() => {
        const server = new Server({ name: "paged", version: "1" }, { capabilities: { tools: {} } });
        server.setRequestHandler("tools/list", ({ params }) => ({
          tools: [{ name: params?.cursor ?? "get_a", inputSchema: { type: "object" } }],
          nextCursor: params?.cursor ? undefined : "get_b",
        }));
        return server;
      }, { legacy: "reject" });`;
    const { guessed } = await init({ command: [process.execPath, "--input-type=module", "-e", server] });
    expect(guessed.readOnly).toEqual(["get_a", "get_b"]);
  });

  it("says so if the server exits, and writes nothing", async () => {
    const out = join(scratch, "never");
    await expect(initAction([process.execPath, "-e", "console.log('hello')"], { out })).rejects.toThrow(
      "The MCP server did not list its tools: it exited.",
    );
    expect(existsSync(out)).toBe(false);
  });
});
