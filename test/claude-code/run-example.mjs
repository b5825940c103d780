import { query } from "@anthropic-ai/claude-agent-sdk";
import { serveScripts } from "./scripted-api.mjs";

/** Runs a module's `work` on the SDK. A person says yes to every question but those about `rejected`. */
export async function run({ module, prompt, scripts, rejected, options }) {
  const { url, sent } = await serveScripts(scripts);
  const asked = [];
  const canUseTool = async (tool, input) => {
    asked.push([tool, input]);
    return input.command === rejected ? { behavior: "deny", message: "Not now." } : { behavior: "allow" };
  };
  const env = { ...process.env, ANTHROPIC_BASE_URL: url };
  const { work } = await import(module);
  const outcome = await work(query, prompt, {
    env,
    settingSources: [],
    permissionMode: "default",
    canUseTool,
    ...options,
  });
  return { sent, asked, outcome };
}
