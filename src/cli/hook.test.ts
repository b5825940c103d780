import { execFile, spawnSync } from "node:child_process";
import { existsSync, readdirSync, readFileSync, rmSync, statSync } from "node:fs";
import { join } from "node:path";
import { afterAll, beforeEach, describe, expect, it } from "vitest";
import { builtApp } from "../../test/support/built-app.ts";

const app = builtApp();
afterAll(app.remove);
const inApp = (path) => join(app.folder, path);
const MAIN = join(app.installed, "dist/cli/main.js");
const env = { PATH: process.env.PATH, HOME: inApp("home"), CLAUDE_PROJECT_DIR: app.folder };
const SETTINGS = ".claude/settings.json";
const ONCE = "version: 1\nrules:\n  once: { tools: Bash, limit: 1 }\n";

beforeEach(() => {
  for (const path of ["home", ".claude"]) rmSync(inApp(path), { recursive: true, force: true });
  app.write("policy.yaml", ONCE);
});

const event = (hook_event_name, fields = {}) =>
  JSON.stringify({ session_id: "s", cwd: app.folder, hook_event_name, ...fields });
const call = (id = "1", command = "ls") => ({ tool_name: "Bash", tool_input: { command }, tool_use_id: id });
const toolrail = (args, input = "") =>
  spawnSync(process.execPath, [MAIN, "hook", ...args], { cwd: app.folder, env, input, encoding: "utf8" });
const SCRIPT = [join(app.installed, "dist/cli/hook.sh"), "--policy", inApp("policy.yaml")];
const installed = (input) => spawnSync("sh", SCRIPT, { env, input, encoding: "utf8" });
const hook = (input, ...flags) => toolrail(["--policy", "policy.yaml", ...flags], input);
const verdict = ({ status = 0, stdout, stderr }) =>
  status === 0 && stderr === ""
    ? (JSON.parse(stdout || "{}").hookSpecificOutput?.permissionDecision ?? (stdout || "silent"))
    : `exit ${status}: ${stderr}`;

describe("an event", () => {
  it("passes exactly 3 of 8 calls whose hooks race at a limit of 3, and keeps its state private", async () => {
    app.write("policy.yaml", ONCE.replace("limit: 1", "limit: 3"));
    installed(event("UserPromptSubmit", { prompt: "Hi" }));
    const start = (id) =>
      new Promise((resolve) => {
        const done = (error, stdout, stderr) => resolve(verdict({ status: error?.code, stdout, stderr }));
        execFile("sh", SCRIPT, { env }, done).stdin.end(event("PreToolUse", call(id)));
      });
    const verdicts = await Promise.all([..."12345678"].map(start));
    expect(verdicts.sort()).toEqual([...Array(5).fill("deny"), ...Array(3).fill("silent")]);
    expect(statSync(inApp("home/.local/state/toolrail")).mode & 0o777).toBe(0o700);
  });

  it("asks the loaders of --facts, and keeps the agent from changing them", () => {
    app.write(
      "policy.yaml",
      "version: 1\nfacts: { may: { load: true, key: command } }\nrules:\n  r: { tools: Bash, allow: 'may[args.command]' }\n",
    );
    // The timer stands for a connection that stays open.
    app.write(
      "loaders.mjs",
      "setInterval(() => {}, 1000);\nexport const facts = { may: async (line) => line === 'ls' };",
    );
    const edit = { tool_name: "Write", tool_input: { file_path: inApp("loaders.mjs") }, tool_use_id: "3" };
    const judge = (fields) => verdict(hook(event("PreToolUse", fields), "--facts", "loaders.mjs"));
    expect([call(), call("2", "pwd"), edit].map(judge)).toEqual(["silent", "deny", "deny"]);
    expect(verdict(hook(event("PreToolUse", call())))).toMatch(/exit 2: .*"r".*--facts/);
    expect(hook("", "--install", "--facts", "loaders.mjs").status).toBe(0);
    expect(readFileSync(inApp(SETTINGS), "utf8")).toMatch(/--facts \S+loaders\.mjs/);
  });

  it("is judged alike with a snapshot and without, and never by one that is outdated or damaged", () => {
    const snapshots = "home/.local/state/toolrail/snapshots";
    const prompt = () => {
      expect(installed(`\uFEFF${event("UserPromptSubmit", { prompt: "Hi" })}\r\n`).status).toBe(0);
      return join(snapshots, readdirSync(inApp(snapshots))[0]);
    };
    const attempt = () => {
      const { status, stdout } = installed(event("PreToolUse", call()));
      return verdict({ status, stdout, stderr: "" });
    };
    const first = prompt();
    expect([attempt(), verdict(hook(event("PreToolUse", call()))), attempt()]).toEqual(["silent", "deny", "deny"]);
    expect(existsSync(inApp(first)), "the snapshot answered").toBe(true);
    app.write("policy.yaml", ONCE.replace("limit: 1", "limit: 2"));
    expect([attempt(), existsSync(inApp(first))]).toEqual(["silent", false]);
    app.write(first, "from another version of Node");
    expect(attempt()).toBe("deny");
  });

  it("keeps two policies of one session apart, and takes a module, a store, a context and a log", () => {
    const allow = "({ context }) => (console.log('noise'), context.user === 'ann' && context.cwd === context.project)";
    app.write(
      "policy.mjs",
      `export default { version: 1, rules: { who: { tools: "Bash", allow: ${allow} }, once: { tools: "Bash", limit: 1 } } };`,
    );
    hook(event("PreToolUse", call()), "--store", "state.db");
    const flags = [
      "--policy",
      "policy.mjs",
      "--store",
      "state.db",
      "--context",
      '{"user":"ann"}',
      "--log",
      "log.jsonl",
    ];
    expect(toolrail(flags, event("PreToolUse", call()))).toMatchObject({ status: 0, stdout: "" });
    expect(JSON.parse(readFileSync(inApp("log.jsonl"), "utf8"))).toMatchObject({ tool: "Bash", verdict: "allow" });
    expect(existsSync(inApp("home/.local/state/toolrail/sessions"))).toBe(false);
  });

  it("keeps a session's limit when it is resumed in another copy of the project", () => {
    const verdicts = ["one", "two"].map((folder) => {
      app.write(`${folder}/policy.yaml`, ONCE);
      const options = {
        env: { ...env, CLAUDE_PROJECT_DIR: inApp(folder) },
        input: event("PreToolUse", call(folder)),
        encoding: "utf8",
      };
      return verdict(spawnSync("sh", [SCRIPT[0], "--policy", inApp(`${folder}/policy.yaml`)], options));
    });
    expect(verdicts).toEqual(["silent", "deny"]);
  });

  it("warns the user in warn mode", () => {
    app.write("policy.yaml", ONCE.replace("limit: 1", "allow: 'false'"));
    expect(JSON.parse(hook(event("PreToolUse", call()), "--mode", "warn").stdout)).toEqual({
      systemMessage: "toolrail: warning: Bash breaks once",
    });
  });

  it("protects the log and toolrail's own code, unless told not to", () => {
    const attempt = (command, ...flags) =>
      verdict(hook(event("PreToolUse", call("1", command)), "--log", "log.jsonl", ...flags));
    expect([
      attempt("cat log.jsonl"),
      attempt("rm -r node_modules"),
      attempt("rm policy.yaml", "--no-protect"),
    ]).toEqual(["deny", "deny", "silent"]);
  });

  it("gives quota back only where the batch says that the call was denied", () => {
    const verdicts = [
      "Claude requested permissions to use Bash, but you haven't granted it yet.",
      "a result whose hook died",
    ].map((tool_response) => {
      const first = verdict(hook(event("PreToolUse", call())));
      hook(event("PostToolBatch", { tool_calls: [{ ...call(), tool_response }] }));
      return first;
    });
    expect([...verdicts, verdict(hook(event("PreToolUse", call())))]).toEqual(["silent", "silent", "deny"]);
  });
});

describe("failing closed", () => {
  it.each([
    ["", /exit 2: .*Expected one hook event/],
    ['{"hook_event_name":"PreTool', /exit 2: .*Expected one hook event/],
    [event("BeforeTool"), /exit 2: .*not an event that toolrail knows/],
    [event("PreToolUse", { ...call(), session_id: "" }), /exit 2: .*no text in `session_id`/],
  ])("blocks on the input %j", (input, expected) => expect(verdict(hook(input))).toMatch(expected));

  it("blocks calls and prompts on a broken policy, and stops the turn rather than send the model back", () => {
    app.write("policy.yaml", ONCE.replace("limit", "limt"));
    for (const input of [event("PreToolUse", call()), event("UserPromptSubmit", { prompt: "Hi" })])
      expect(verdict(hook(input))).toMatch(/exit 2: .*policy.yaml:3:.*"limit"/s);
    expect(JSON.parse(hook(event("Stop")).stdout)).toMatchObject({
      continue: false,
      stopReason: expect.stringMatching(/limit/),
    });
  });

  it("prints its refusal alone, whatever a logger writes", () => {
    const policy = 'export default { version: 1, rules: { no: { tools: "Bash", allow: "false" } } };';
    app.write("stream.mjs", `process.stdout.write("log\\n"); ${policy}`);
    app.write("direct.mjs", `import { writeSync } from "node:fs"; writeSync(1, "log\\n"); ${policy}`);
    const input = event("PreToolUse", call());
    for (const { status, stdout, stderr } of [
      toolrail(["--policy", "stream.mjs"], input),
      spawnSync("sh", [SCRIPT[0], "--policy", inApp("direct.mjs")], { env, input, encoding: "utf8" }),
    ])
      expect([verdict({ status, stdout, stderr: "" }), stderr]).toEqual(["deny", "log\n"]);
  });

  it("blocks on a wrong flag, a crash and damaged state", () => {
    const input = event("PreToolUse", call());
    expect(hook(input, "--mode", "loud").status).toBe(2);
    app.write("crash.mjs", 'await new Promise(() => setTimeout(() => { throw new Error("boom"); }));');
    expect(verdict(toolrail(["--policy", "crash.mjs"], input))).toMatch(/exit 2: .*boom/);
    hook(event("UserPromptSubmit", { prompt: "Hi" }));
    const files = "home/.local/state/toolrail/sessions/files";
    app.write(join(files, readdirSync(inApp(files))[0]), "{");
    expect(JSON.parse(hook(input).stdout)).toMatchObject({
      hookSpecificOutput: { permissionDecision: "deny" },
      systemMessage: expect.stringMatching(/damaged/),
    });
  });
});

describe("--install", () => {
  const read = () => readFileSync(inApp(SETTINGS), "utf8");

  it("keeps what is there, can be run twice, works from any folder, and is undone by --uninstall", () => {
    const own = {
      model: "opus",
      hooks: {
        PreToolUse: [
          { matcher: "Bash", hooks: [{ type: "command", command: "lint && toolrail hook --policy team.yaml" }] },
        ],
      },
    };
    const before = `${JSON.stringify(own, null, "\t")}\n`.replaceAll("\n", "\r\n");
    app.write(SETTINGS, `\uFEFF${before}`);
    app.write("it's $here.yaml", ONCE.replace("limit: 1", "allow: 'false'"));
    expect(hook("", "--install", "--mode", "warn").status).toBe(0);
    expect(toolrail(["--install", "--policy", "it's $here.yaml"]).stdout).toMatch(
      /This replaces: .*policy.yaml --mode warn\n/,
    );
    const [users, ours, ...more] = JSON.parse(read()).hooks.PreToolUse;
    expect([users, more, ours.hooks[0].onFailure]).toEqual([own.hooks.PreToolUse[0], [], "block"]);
    expect(read()).not.toContain(app.folder);

    const run = (project) =>
      spawnSync("sh", ["-c", ours.hooks[0].command], {
        cwd: "/",
        env: { ...env, CLAUDE_PROJECT_DIR: project },
        input: event("PreToolUse", call()),
        encoding: "utf8",
      });
    expect([verdict(run(app.folder)), run(inApp("a clone without toolrail")).status]).toEqual(["deny", 2]);
    expect(toolrail(["--uninstall"]).stdout).toContain("Took toolrail's hooks out");
    expect(read()).toBe(before);
  });

  it("stops where the user's own settings turn hooks off, unless the project's turn them on", () => {
    app.write(`home/${SETTINGS}`, '{ "disableAllHooks": true }');
    expect(hook("", "--install").stderr).toMatch(/home.*no rule would be enforced/);
    app.write(SETTINGS, '{ "disableAllHooks": false }');
    expect(hook("", "--install").status).toBe(0);
  });

  it.each([
    ["{ broken", [], /settings.json.*not JSON/],
    ['{ "hooks": [] }', [], /map each event to a list/],
    ['{ "disableAllHooks": true }', [], /no rule would be enforced/],
    ["{}", ["--unenforced", "nothing"], /not in the policy/],
    ["{}", ["--context", '{"key":"secret"}'], /give --context a file/],
  ])("leaves the settings %s as they are, with %j", (text, flags, message) => {
    app.write(SETTINGS, text);
    expect(hook("", "--install", ...flags)).toMatchObject({ status: 2, stderr: expect.stringMatching(message) });
    expect(read()).toBe(text);
  });
});
