import { execFileSync, spawnSync } from "node:child_process";
import { cpSync, existsSync, mkdirSync, readFileSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { transformSync } from "esbuild";
import { beforeAll, describe, expect, it } from "vitest";
import { builtApp } from "../support/built-app.ts";
import { scratchFile } from "../support/databases.ts";
import { NEEDS, noClaudeCode, runClosed } from "./closed-setup.ts";

const fromRoot = (path) => fileURLToPath(new URL(`../../${path}`, import.meta.url));
const CODING = readFileSync(fromRoot("examples/coding/policy.yaml"), "utf8");
const ALLOW = ["--allowedTools", "Bash,Read,Write,Edit,Agent,Skill"];
const bash = (command, id, more = {}) => ["Bash", { command, ...more }, id];

let app: ReturnType<typeof builtApp>;

/** A repository whose tests pass once a.txt says "fixed", with a remote beside it. */
function project(policy = CODING) {
  const folder = scratchFile("run");
  const [cwd, home] = [join(folder, "my project"), join(folder, "home")];
  const write = (name, text) => {
    mkdirSync(join(cwd, name, ".."), { recursive: true });
    writeFileSync(join(cwd, name), text);
  };
  write("package.json", '{ "scripts": { "test": "grep fixed a.txt" } }');
  write("a.txt", "broken\n");
  write("policy.yaml", policy);
  const git = (line) => execFileSync("sh", ["-c", line], { cwd, env: { PATH: process.env.PATH }, encoding: "utf8" });
  git("git init -q --bare -b main ../remote && git init -q -b main && git remote add origin ../remote");
  git("git -c user.name=test -c user.email=test@example.com commit -q --allow-empty -m start");
  mkdirSync(join(cwd, "node_modules"));
  symlinkSync(app.installed, join(cwd, "node_modules/toolrail"));
  return {
    cwd,
    home,
    write,
    read: (name) => existsSync(join(cwd, name)) && readFileSync(join(cwd, name), "utf8"),
    pushed: () => git("git -C ../remote branch --format='%(refname:short)'").trim().split("\n"),
    install(...flags) {
      const args = ["node_modules/toolrail/dist/cli/main.js", "hook", "--install", "--policy", "policy.yaml", ...flags];
      execFileSync(process.execPath, args, { cwd, env: { HOME: home } });
    },
  };
}

/** What an agent's model was sent as each call's result, by the call's id. */
function resultsIn(messages) {
  const results = messages.flatMap(({ content }) => content).filter(({ type }) => type === "tool_result");
  return Object.fromEntries(results.map(({ tool_use_id, content }) => [tool_use_id, JSON.stringify(content)]));
}

/** One job under the coding policy, with every kind of slip on the way. Each push names its own branch. */
function codingJob({ cwd }) {
  const push = (name) => bash(`git push -q origin HEAD:refs/heads/${name}`, name);
  const file_path = join(cwd, "a.txt");
  const fix = (id) => ["Write", { file_path, content: "fixed\n" }, id];
  const delegate = (prompt) => ["Agent", { description: "Help", prompt, run_in_background: false }];
  return {
    "Fix it": [
      [push("untested"), bash("npm test"), ["Write", { file_path: join(cwd, "new.txt"), content: "" }, "unread"]],
      [
        push("red"),
        ["Read", { file_path }],
        ["Read", { file_path: join(cwd, "policy.yaml") }],
        ["Read", { file_path: join(cwd, "new.txt") }],
      ],
      [
        fix(),
        ["Write", { file_path: join(cwd, "new.txt"), content: "new" }],
        ["Write", { file_path: join(cwd, "policy.yaml"), content: "version: 1" }, "policy"],
      ],
      [delegate("Test it"), push("before-the-report")],
      [bash("touch b.txt")],
      [bash("npm test"), push("same-step")],
      [push("green")],
      "Pushed.",
    ],
    "Test it": [[push("by-a-subagent")], [bash("npm test")], "They pass."],
  };
}

function expectCodingJob(place, sent) {
  expect(place.pushed()).toEqual(["green"]);
  expect(["a.txt", "new.txt", "policy.yaml"].map(place.read)).toEqual(["fixed\n", "new", CODING]);
  const results = { ...resultsIn(sent["Fix it"]), ...resultsIn(sent["Test it"]) };
  for (const id of ["untested", "red", "by-a-subagent", "same-step"])
    expect(results[id], id).toMatch(/Push only what has passed the tests.*npm test/);
  expect(results.unread).toContain("Read a file before you change it");
  expect(results.policy).toContain("only the user may touch it");
  expect(results["before-the-report"]).toContain("came in after you wrote this call");
  for (const messages of Object.values(sent)) expect(JSON.stringify(messages)).toContain("Rules for your tools");
}

describe.skipIf(noClaudeCode)(`the real Claude Code ${NEEDS}`, { timeout: 400_000 }, () => {
  beforeAll(() => {
    app = builtApp();
    return app.remove;
  });
  const claude = (place, prompt, scripts, flags = ALLOW) =>
    runClosed("run-command.mjs", place, { prompt, scripts, flags });

  it("keeps to the coding policy through the installed hooks, and the log's replay agrees", async () => {
    const place = project();
    place.install("--log", "log.jsonl");
    const { sent, result } = await claude(place, "Fix it", codingJob(place));
    expectCodingJob(place, sent);
    expect(result).toMatchObject({ result: "Pushed.", terminal_reason: "completed" });
    const main = join(app.installed, "dist/cli/main.js");
    const audit = app.node(
      main,
      "audit",
      "--policy",
      join(place.cwd, "policy.yaml"),
      "--format=json",
      join(place.cwd, "log.jsonl"),
    );
    const calls = Object.values(codingJob(place)).flat().filter(Array.isArray).flat().length;
    expect(JSON.parse(audit.stdout)).toMatchObject({ calls, violations: [], changes: [] });
  });

  it("keeps to it in the Agent SDK too, where a call that the user denies voids nothing", async () => {
    const place = project();
    const source = readFileSync(fromRoot("examples/coding/agent.ts"), "utf8");
    const module = join(app.folder, "agent.mjs");
    writeFileSync(module, transformSync(source, { loader: "ts" }).code);
    // The agent is shown the project's copy, and the policy protects its own file.
    symlinkSync(join(place.cwd, "policy.yaml"), join(app.folder, "policy.yaml"));
    const scripts = codingJob(place);
    scripts["Fix it"].splice(-2, 0, [bash("touch c.txt")]);
    const job = { module, prompt: "Fix it", scripts, rejected: "touch c.txt" };
    const { sent, asked, outcome } = await runClosed("run-example.mjs", place, job);
    expectCodingJob(place, sent);
    expect(outcome).toMatchObject({ status: "final", report: "Pushed." });
    const pushes = asked.map(([, { command }]) => command).filter((command) => command?.includes("push"));
    expect(pushes, "the user's own prompt still comes").toEqual(["git push -q origin HEAD:refs/heads/green"]);
  });

  it("asks, holds the answer, tells turns apart and gates a skill's command, across a restart", async () => {
    const policy = {
      version: 1,
      rules: {
        once: { tools: "Bash", when: "args.command.startsWith('echo')", limit: { max: 1, scope: "turn" } },
        ask: { tools: "Bash", when: "args.command.startsWith('touch')", approve: true },
        hidden: { tools: "Bash", when: "args.command == 'pwd'", allow: "int(context.key) > 0" },
        written: { tools: "Write", limit: 1 },
      },
      finish: { signal: { marker: "STATUS:", values: ["DONE"] }, retries: 1 },
    };
    const place = project(JSON.stringify(policy));
    place.write("context.yaml", "key: s3cret");
    place.write(".claude/skills/note/SKILL.md", "---\ndescription: Note\n---\n!`echo skill >> ran`\n");
    place.install("--context", "context.yaml");
    const write = (id) => ["Write", { file_path: join(place.cwd, id), content: "" }, id];
    const first = [
      [
        bash("echo one >> ran"),
        bash("touch asked", "asked"),
        bash("pwd", "pwd"),
        write("denied"),
        bash("true", "background", { run_in_background: true }),
      ],
      [bash("sleep 0.3"), ["Skill", { skill: "note" }, "skill"]],
      [bash("echo two >> ran", "two")],
      "Done.",
      "STATUS: DONE",
    ];
    const { sent, result } = await claude(place, "Go", { Go: first }, ["--allowedTools", "Bash,Skill"]);
    expect([result.result, place.read("ran"), place.read("asked"), place.read("denied")]).toEqual([
      "STATUS: DONE",
      "one\n",
      false,
      false,
    ]);
    expect(resultsIn(sent.Go)).toMatchObject({
      asked: expect.stringContaining("needs approval"),
      denied: expect.stringContaining("haven't granted it"),
      pwd: expect.stringContaining("was not run"),
    });
    expect(JSON.stringify(sent.Go)).toMatch(/<task-notification>.*Bash was not run.*Your answer was not accepted/);
    expect(resultsIn(sent.Go).skill, "the skill was loaded, without its command").toContain("note");
    expect(JSON.stringify(sent.Go)).not.toContain("s3cret");

    const second = [[bash("echo three >> ran"), write("first"), write("second")], "No.", "Still no.", "STATUS: DONE"];
    const resumed = await claude(place, "Again", { Go: second }, [...ALLOW, "--resume", result.session_id]);
    expect(["ran", "first", "second"].map(place.read)).toEqual(["one\nthree\n", "", false]);
    expect(resumed.result).toMatchObject({ result: "Still no.", terminal_reason: "stop_hook_prevented" });
  });

  it("runs no call whose hook hangs or is killed, and takes no prompt under a broken policy", async () => {
    const place = project();
    const fault =
      "args.command.includes('hang') ? Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 60000) : args.command.includes('kill') ? process.kill(process.pid, 'SIGKILL') : true";
    place.write(
      "policy.mjs",
      `export default { version: 1, rules: { r: { tools: "Bash", allow: ({ args }) => ${fault} } } };`,
    );
    place.install("--policy", "policy.mjs");
    const settings = JSON.parse(place.read(".claude/settings.json"));
    settings.hooks.PreToolUse[0].hooks[0].timeout = 8;
    place.write(".claude/settings.json", JSON.stringify(settings));
    await claude(place, "Go", { Go: [["hang", "kill", "sound"].map((name) => bash(`touch ${name}`)), "Done."] });
    expect(["hang", "kill", "sound"].map(place.read)).toEqual([false, false, ""]);

    place.write("policy.mjs", "export default { version: 1, rule: {} };");
    const { sent, result } = await claude(place, "Go", { Go: [[bash("touch broken")], "Done."] });
    expect([sent, place.read("broken")]).toEqual([{}, false]);
    expect(result.result).toMatch(/policy.mjs.*"rules"/s);
  });

  it("gives hooks that fit the SDK's types", () => {
    const sdk = fromRoot("test/claude-code/node_modules/@anthropic-ai/claude-agent-sdk/sdk.mjs").replace(".mjs", ".js");
    cpSync(fromRoot("examples/coding/agent.ts"), join(app.folder, "example.mts"));
    app.write(
      "types.mts",
      `import { type Options, query } from "${sdk}";
      import { definePolicy } from "toolrail";
      import { guardConversation } from "toolrail/claude-agent";
      import { work } from "./example.mjs";
      const hooks: Options["hooks"] = guardConversation(definePolicy({ version: 1 })).hooks;
      hooks.Stop?.push({ hooks: [async () => ({})] });
      work(query, "Hi", { maxTurns: 3 });
      // @ts-expect-error The SDK's types were really read.
      query({ prompt: "Hi", options: { hooks: { Stop: [{ hooks: [async () => ({ decision: "no" })] }] } } });`,
    );
    const flags = "--ignoreConfig --noEmit --strict --skipLibCheck --module nodenext --types node".split(" ");
    const tsc = [fromRoot("node_modules/typescript/bin/tsc"), ...flags, "types.mts"];
    expect(spawnSync(process.execPath, tsc, { cwd: app.folder, encoding: "utf8" })).toMatchObject({
      stdout: "",
      status: 0,
    });
  });
});
