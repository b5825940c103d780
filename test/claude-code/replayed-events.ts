/** What a run of Claude Code calls. A response is an answer, a list of `[tool, input, id]`, or null to stop. */
export interface Ports {
  model(messages: unknown[]): Promise<string | [string, object, string][] | null>;
  hook(event: object): Promise<Record<string, never>>;
  execute(tool: string, args: object): { text: string; isError: boolean };
  /** The person's words, if they say no. */
  reject(tool: string, args: object): string | undefined;
}

/** Sends the hook events of one run in the order that the real binary does, which the same scenarios check. */
export async function replayRun(session_id: string, prompt: string, messages: unknown[], ports: Ports): Promise<void> {
  const send = async (hook_event_name: string, fields: object) => {
    const output = await ports.hook({ session_id, cwd: "/project", hook_event_name, ...fields });
    const told = output.hookSpecificOutput?.additionalContext ?? output.reason;
    if (told) messages.push({ content: told });
    return output;
  };
  async function call(tool_name: string, tool_input: object, tool_use_id: string) {
    const fields = { tool_name, tool_input, tool_use_id };
    const { permissionDecision, permissionDecisionReason } =
      (await send("PreToolUse", fields)).hookSpecificOutput ?? {};
    const denial = permissionDecision === "ask" ? ports.reject(tool_name, tool_input) : permissionDecisionReason;
    const { text, isError } = denial ? { text: denial, isError: true } : ports.execute(tool_name, tool_input);
    if (!denial && isError) await send("PostToolUseFailure", { ...fields, error: text });
    else if (!denial) await send("PostToolUse", { ...fields, tool_response: [{ type: "text", text }] });
    messages.push({ content: [{ type: "tool_result", tool_use_id, content: text, is_error: isError }] });
    return { ...fields, tool_response: text };
  }

  messages.push({ content: prompt });
  await send("UserPromptSubmit", { prompt });
  for (let response = await ports.model(messages); response !== null; response = await ports.model(messages)) {
    if (typeof response === "string") {
      messages.push({ content: response });
      if ((await send("Stop", { last_assistant_message: response, background_tasks: [] })).decision !== "block") return;
      continue;
    }
    const tool_calls = [];
    for (const written of response) tool_calls.push(await call(...written));
    if ((await send("PostToolBatch", { tool_calls })).continue === false) return;
  }
}
