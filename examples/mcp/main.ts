// The same scripted calls go to the official filesystem server, first directly and then through `toolrail mcp`.
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { createRequire } from "node:module";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { Client } from "@modelcontextprotocol/client";
import { StdioClientTransport } from "@modelcontextprotocol/client/stdio";

const here = (path: string): string => fileURLToPath(new URL(path, import.meta.url));
const server = createRequire(import.meta.url).resolve("@modelcontextprotocol/server-filesystem/dist/index.js");
const toolrail = ["--import", "tsx", here("../../src/cli/main.ts")];

async function play(title: string, proxy: string[]): Promise<void> {
  const folder = mkdtempSync(join(tmpdir(), "toolrail-example-"));
  const path = join(folder, "notes.txt");
  writeFileSync(path, "Meet on Monday.");
  const client = new Client({ name: "example", version: "1.0.0" }, { capabilities: { elicitation: { form: {} } } });
  client.setRequestHandler("elicitation/create", () => {
    console.log("  (the user is asked, and says no)");
    return { action: "decline" };
  });
  const args = [...proxy, server, folder];
  await client.connect(new StdioClientTransport({ command: process.execPath, args, stderr: "ignore" }));

  console.log(`\n${title}`);
  const edits = [{ oldText: "Monday", newText: "Tuesday" }];
  for (const call of [
    { name: "edit_file", arguments: { path, edits } },
    { name: "read_text_file", arguments: { path } },
    { name: "edit_file", arguments: { path, edits } },
    { name: "write_file", arguments: { path, content: "" } },
  ]) {
    const { isError, content } = await client.callTool(call);
    const [first] = content;
    console.log(`  ${call.name}: ${isError && first?.type === "text" ? first.text.split("\n").join(" ") : "ran"}`);
  }
  console.log(`  The file now holds: ${JSON.stringify(readFileSync(path, "utf8"))}`);
  await client.close();
  rmSync(folder, { recursive: true });
}

console.log("The calls are scripted; the client and the server are real.");
await play("Without the policy", []);
await play("With the policy", [
  ...toolrail,
  "mcp",
  "--policy",
  here("policy.yaml"),
  "--per-process",
  "--",
  process.execPath,
]);
