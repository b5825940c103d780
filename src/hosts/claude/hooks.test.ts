import { mkdirSync, readdirSync, symlinkSync, utimesSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { definePolicy, memoryStore } from "toolrail";
import { audit } from "toolrail/audit";
import { guardConversation } from "toolrail/claude-agent";
import { decisionLog, loadPolicy } from "toolrail/node";
import { afterEach, beforeEach, describe, expect, it, vi } from "vitest";
import { scratchFile } from "../../../test/support/databases.ts";

let home = "";
let project = "";
beforeEach(() => {
  home = scratchFile("home");
  project = join(home, "my project");
  mkdirSync(project, { recursive: true });
  for (const [name, value] of Object.entries({ HOME: home, XDG_STATE_HOME: "", CLAUDE_CONFIG_DIR: "" }))
    vi.stubEnv(name, value);
});
afterEach(() => vi.unstubAllEnvs());

function session(written, options = { store: memoryStore() }, session_id = "s") {
  const guard = guardConversation(
    written.prompt === undefined ? definePolicy({ version: 1, ...written }) : written,
    options,
  );
  const send = (name, fields = {}) =>
    guard.hooks[name][0].hooks[0]({ hook_event_name: name, session_id, cwd: project, ...fields });
  let count = 0;
  /** One step with one call. Gives the refusal, or "ran". */
  async function step(tool_name, tool_input = {}, { agent_id, ...result } = {}) {
    const call = { tool_name, tool_input, tool_use_id: `call-${count++}`, agent_id };
    const { permissionDecision, permissionDecisionReason } = (await send("PreToolUse", call)).hookSpecificOutput ?? {};
    if (permissionDecision !== "deny")
      await send(result.error ? "PostToolUseFailure" : "PostToolUse", { ...call, tool_response: "ok", ...result });
    await send("PostToolBatch", { tool_calls: [call], agent_id });
    return permissionDecision === "deny" ? permissionDecisionReason : "ran";
  }
  return { guard, send, step };
}

describe("set-up", () => {
  it.each([
    [{ rules: { r: { tools: "bash", limit: 1 } } }, /no tool "bash". Did you mean "Bash"/],
    [{ rules: { r: { tools: "Edit", after: { tool: "Read", same: "path" } } } }, /no argument "path"/],
    [{ rules: { r: { tools: "github__*", limit: 1 } } }, /mcp__server__tool/],
    [{ rules: { r: { tools: "Bash", after: "ToolSearch" } } }, /ToolSearch has no effect/],
    [{ rules: { r: { tools: "Bash", think: true } } }, /can't enforce "r", which needs a think tool/],
    [{ rules: { r: { tools: "Bash", followedBy: "think" } } }, /can't enforce "r", which needs a think tool/],
    [{ select: { max: 2 } }, /can't enforce "select"/],
    [{ finish: { retries: 8 } }, /at most 7/],
  ])("stops at %j", (written, message) => expect(() => session(written)).toThrow(message));

  it("takes MCP tools, listed tools, a server's think tool, and rules to go without", async () => {
    session(
      { rules: { r: { tools: ["mcp__git__*", "Novel"], think: true } }, think: { tool: "mcp__t__think" } },
      { otherTools: ["Novel"] },
    );
    const rules = { r: { tools: "Bash", think: true }, once: { tools: "Bash", limit: 1 } };
    const { send, step } = session({ rules }, { unenforced: ["r"] });
    expect((await send("UserPromptSubmit", { prompt: "Hi" })).hookSpecificOutput.additionalContext).not.toMatch(
      /think/i,
    );
    expect(await step("Bash", { command: "ls" })).toBe("ran");
  });
});

describe("results", () => {
  const green = {
    rules: {
      r: { tools: "Write", after: { tool: "Bash", where: "prior.text == 'a\\nb' && prior.result.stdout == 'a'" } },
    },
  };
  const output = { stdout: "a", stderr: "b" };

  it.each([
    ["a command that ended", { tool_response: output }, true],
    ["one that gained an argument", { tool_response: output, tool_input: { command: "t", timeout: 1 } }, true],
    ["one that was changed", { tool_response: output, tool_input: { command: "true" } }, false],
    ["one that goes on in the background", { tool_response: { ...output, backgroundTaskId: "1" } }, false],
    ["one that was interrupted", { tool_response: { ...output, interrupted: true } }, false],
    ["one that exited with 3", { error: "a\nb" }, false],
  ])("takes %s as evidence: $2", async (_, result, counts) => {
    const { step } = session(green);
    await step("Bash", { command: "t" }, result);
    expect((await step("Write", { file_path: "/x" })) === "ran").toBe(counts);
  });

  it("gives quota back for a call that the user denied, and not for one whose result the store missed", async () => {
    const store = memoryStore();
    const { send, step } = session({ rules: { once: { tools: "Bash", limit: 1 } } }, { store });
    const call = { tool_name: "Bash", tool_input: {}, tool_use_id: "denied" };
    await send("PreToolUse", call);
    await send("PostToolBatch", { tool_calls: [{ ...call, tool_response: "Not now." }] });
    expect(await send("PreToolUse", call)).toEqual({});
    vi.spyOn(store, "transact").mockRejectedValueOnce(new Error("down"));
    expect((await send("PostToolUse", call)).systemMessage).toContain("down");
    await send("PostToolBatch", { tool_calls: [call] });
    expect(await step("Bash")).toContain("Bash was not run");
  });
});

describe("turns and answers", () => {
  const perTurn = { rules: { once: { tools: "Bash", limit: { max: 1, scope: "turn" } } } };

  it.each([
    [{ prompt: "Again." }, true],
    [{ prompt: "<task>Again.</task>" }, true],
    [{ prompt: "<task-notification>", source: "user" }, true],
    [{ prompt: "<task-notification>\n<task-id>1</task-id>" }, false],
    [{ prompt: "Again.", source: "loop_wakeup" }, false],
    [{ prompt: "Yes, go ahead." }, false],
  ])("takes %j for the user's: %s", async (event, isUsers) => {
    const { send, step } = session(perTurn);
    await step("Bash");
    await step("ScheduleWakeup", { prompt: "Yes, go ahead." });
    await send("UserPromptSubmit", event);
    expect((await step("Bash")) === "ran").toBe(isUsers);
  });

  it("tells a subagent the rules and nothing of the answer, and the agent again after a compaction", async () => {
    const { send } = session({ ...perTurn, finish: { table: true } });
    const told = async (name, fields) => (await send(name, fields)).hookSpecificOutput?.additionalContext;
    expect(await told("SubagentStart", { agent_id: "a" })).toMatch(/^(?!.*table).*Bash/s);
    expect(await told("SessionStart", { source: "compact" })).toMatch(/Bash.*table/s);
    expect(await send("SubagentStop", { agent_id: "a", last_assistant_message: "" })).toEqual({});
  });

  it("judges a structured output as the answer, also in a capped turn", async () => {
    const { guard, send, step } = session({ finish: { maxSteps: 1, check: "text.contains('yes')" } });
    await step("Bash");
    expect(await step("StructuredOutput", { ok: "no" })).toBe("ran");
    expect((await send("Stop")).decision).toBe("block");
    await step("StructuredOutput", { ok: "yes" });
    expect([await send("Stop"), guard.outcome]).toMatchObject([{}, { status: "final", report: '{"ok":"yes"}' }]);
  });

  it("ends a killed subagent's step once nothing runs in the background", async () => {
    const { send, step } = session({ rules: { r: { tools: "Bash", after: { tool: "Read", until: "Write" } } } });
    await send("PreToolUse", { tool_name: "Write", tool_input: {}, tool_use_id: "w", agent_id: "a" });
    const results = [];
    for (const background_tasks of [[{ id: "a", type: "subagent" }], [{ id: "b", type: "shell" }]]) {
      await send("Stop", { last_assistant_message: "Done.", background_tasks });
      await step("Read");
      results.push((await step("Bash")) === "ran");
    }
    expect(results).toEqual([false, true]);
  });
});

describe("a store that is down", () => {
  const store = { transact: () => Promise.reject(new Error("no route to db")) };

  it("blocks prompts and calls, fails the turn, and tells the cause to the user alone", async () => {
    const { guard, send, step } = session({}, { store });
    expect(await send("UserPromptSubmit", { prompt: "Hi" })).toMatchObject({
      decision: "block",
      reason: expect.stringMatching(/no route/),
    });
    expect(await step("Bash")).toMatch(/^This call was not run(?!.*no route)/);
    expect((await send("Stop", { last_assistant_message: "Done." })).continue).toBe(false);
    expect(guard.outcome.status).toBe("failed");
  });

  it("blocks nothing in warn mode", async () => {
    expect(await session({}, { store, mode: "warn" }).step("Bash")).toBe("ran");
  });
});

it("tells the user which rules start anew in a fork", async () => {
  const fork = (limit) =>
    session({ rules: { once: { tools: "Bash", limit } } }).send("SessionStart", { source: "fork" });
  expect((await fork(1)).systemMessage).toContain('"once" will start anew');
  expect(await fork({ max: 1, scope: "turn" })).toEqual({});
});

it("denies a call whose event it can't read", async () => {
  expect(await session({}).step("Bash", "ls")).toContain("no object in `tool_input`");
});

it("keeps a session on disk by default, until it has lain unused for 90 days", async () => {
  const once = { rules: { once: { tools: "Bash", limit: 1 } } };
  const files = join(home, ".local/state/toolrail/sessions/files");
  const age = (path, days) => utimesSync(path, new Date(), new Date(Date.now() - days * 24 * 3_600_000));
  await session(once, {}).send("PreToolUse", { tool_name: "Bash", tool_input: {}, tool_use_id: "never ends" });
  const [file] = readdirSync(files);
  const results = [];
  for (const days of [89, 91]) {
    age(join(files, file), days);
    await session(once, {}, "other").send("UserPromptSubmit", { prompt: "Hi" });
    age(join(files, "../swept"), 2);
    results.push((await session(once, {}).step("Bash")) === "ran");
  }
  expect(results).toEqual([false, true]);
});

it("writes a log whose replay agrees", async () => {
  const rules = {
    ask: { tools: "Write", approve: true },
    once: { tools: "Bash", limit: { max: 1, count: "successes" } },
    seen: { tools: "Edit", after: "Read" },
  };
  const [policy, log] = [definePolicy({ version: 1, failure: "text == 'no'", rules }), join(home, "log.jsonl")];
  const { send, step } = session(policy, { store: memoryStore(), onDecision: decisionLog(log) });
  await send("UserPromptSubmit", { prompt: "Hi" });
  const tool_calls = ["Read", "Edit", "Bash", "Bash", "Write"].map((tool_name, index) => ({
    tool_name,
    tool_input: {},
    tool_use_id: `${index}`,
  }));
  for (const call of tool_calls) {
    const { hookSpecificOutput } = await send("PreToolUse", call);
    if (!hookSpecificOutput)
      await send("PostToolUse", { ...call, tool_response: call.tool_name === "Bash" ? "no" : "ok" });
  }
  await send("PostToolBatch", { tool_calls });
  expect([
    await step("Write"),
    await step("Write", { content: "" }),
    await step("Bash", {}, { agent_id: "a" }),
  ]).toEqual([expect.stringContaining("rejected"), "ran", "ran"]);
  const { refusals, changes } = await audit(policy, log);
  expect([refusals.map(({ rule }) => rule), changes]).toEqual([["seen", "once", "ask", "ask"], []]);
});

describe("protection", () => {
  function guarded(options = {}) {
    writeFileSync(join(project, "policy.yaml"), "version: 1");
    symlinkSync("policy.yaml", join(project, "link"));
    symlinkSync(".claude/settings.local.json", join(project, "dangling"));
    return session(loadPolicy(join(project, "policy.yaml")), { store: memoryStore(), ...options }).step;
  }
  const bash = (command) => ["Bash", { command }];

  it("refuses a call that names the policy, the settings or the state", async () => {
    const step = guarded({ protect: [join(project, "ci")] });
    for (const call of [
      ...["policy.yaml", "src/../Policy.YAML", "link", "dangling", "ci/run", ".claude/settings.json"].map((path) => [
        "Write",
        { file_path: `${project}/${path}` },
      ]),
      ["Edit", { file_path: "~/.claude/settings.json" }],
      ["Read", { file_path: `${home}/.local/state/toolrail/sessions/head` }],
      ["mcp__files__move_file", { source: "a", destination: "policy.yaml" }],
      ["Monitor", { command: "rm policy.yaml" }],
      ...[
        "echo 'version: 1' >policy.yaml",
        "cat a > ./policy.yaml",
        "sed -i s/a/b/ pol'icy'.yaml",
        `python3 -c "open('policy.yaml','w')"`,
        `tee "${project}/policy.yaml"`,
        'tee "$CLAUDE_PROJECT_DIR/policy.yaml"',
        "cd src && rm ../policy.yaml",
        "rm *.yaml",
        "rm -rf *",
        "rm -rf ~/.local",
        "mv .claude old",
        "cp settings.json .claude/",
        "git checkout HEAD~3 policy.yaml",
        "git diff --output=policy.yaml",
        "ls policy.yaml | xargs rm",
        "cat $HOME/.local/state/toolrail/sessions/files/*",
        "npx toolrail hook --uninstall",
      ].map(bash),
    ])
      expect(await step(...call, { agent_id: "a" }).finally(() => step("Glob")), JSON.stringify(call)).toContain(
        "only the user may touch it",
      );
  });

  it("lets ordinary work pass", async () => {
    const step = guarded();
    for (const call of [
      ["Read", { file_path: `${project}/policy.yaml` }],
      ["Write", { file_path: `${project}/docs/policy.yaml`, content: "policy.yaml" }],
      ["Write", { file_path: `${project}/.claude/skills/a/SKILL.md` }],
      ["Grep", { pattern: "x", path: project }],
      ...[
        "cat policy.yaml 2>/dev/null | head",
        "git add policy.yaml && git commit -m 'Edit policy.yaml'",
        "rm -rf build *.log && npm test",
        "mv src/a.ts .",
        "rm build.log && npx prettier --write .",
        "cd build && rm -rf *",
        "echo $((2 * 3))",
        "find . -name '*.ts' -exec rm {} +",
        "cat > notes.md <<'END'\nrm is fine.\n * So is / or .\nEND",
      ].map(bash),
    ])
      expect(await step(...call), JSON.stringify(call)).toBe("ran");
  });

  it.each([{ protect: false }, { mode: "warn" }])("is off with %j", async (options) => {
    expect(await guarded(options)("Bash", { command: "rm policy.yaml" })).toBe("ran");
  });
});
