import { definePolicy } from "toolrail";
import type { ToolEnding } from "./host.ts";

const NOTHING = " Nothing happened.";

/** MCP has no flag for a call that did nothing, so the policy must say which errors mean that. */
export function withDeclaredFailure({ failure = "false", ...rest }) {
  const byTool = typeof failure === "string" ? { "*": failure } : { ...failure, "*": failure["*"] ?? "false" };
  const entries = Object.entries(byTool).map(([tool, own]) => [tool, `text.endsWith('${NOTHING}') || (${own})`]);
  const asWritten = JSON.stringify(rest).replaceAll("prior.text", `prior.text.replace('${NOTHING}', '')`);
  return definePolicy({ ...JSON.parse(asWritten), failure: Object.fromEntries(entries) });
}

export function declaredText({ kind, text }: ToolEnding): string {
  return kind === "fails" ? `${text}${NOTHING}` : text;
}
