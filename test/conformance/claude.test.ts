import { randomUUID } from "node:crypto";
import { join } from "node:path";
import { guardConversation } from "toolrail/claude-agent";
import { describe } from "vitest";
import { EVENT_NAMES } from "../../src/hosts/claude/hook-event.ts";
import { NEEDS, noClaudeCode, runClosed } from "../claude-code/closed-setup.ts";
import { type Ports, replayRun } from "../claude-code/replayed-events.ts";
import { scratchFile } from "../support/databases.ts";
import { declaredText, withDeclaredFailure } from "./declared-failure.ts";
import { describeConformance } from "./describe-conformance.ts";
import type { Host, Stage } from "./host.ts";

const NO = "Not this time.";
/** A prompt that is not the user's goes on with the turn. */
const GO_ON = "<task-notification>Go on.</task-notification>";

function portsFor(stage: Stage, hooks): Ports {
  const textOf = (content) => (typeof content === "string" ? content : content.map(({ text }) => text).join(""));
  return {
    async model(messages) {
      const results = messages
        .flatMap(({ content }) => content)
        .filter(({ type }) => type === "tool_result")
        .map(({ tool_use_id: id, content, is_error }) => {
          const text = textOf(content);
          return { id, text, isError: Boolean(is_error), isPersonsOwn: text.startsWith(NO) };
        });
      const request = { offered: [], forced: null, results, text: JSON.stringify(messages) };
      const response = await stage.model(request).catch(() => null);
      return (
        response &&
        (response.calls.length > 0 ? response.calls.map(({ id, tool, args }) => [tool, args, id]) : response.text)
      );
    },
    hook: (event) => hooks[event.hook_event_name][0].hooks[0](event),
    execute(tool, args) {
      if (tool === stage.policy.thinkTool?.name) return { text: "Noted.", isError: false };
      const ending = stage.execute(tool, args);
      return { text: declaredText(ending), isError: ending.kind !== "returns" };
    },
    reject: (tool, args) => (stage.approve(tool, args) ? undefined : NO),
  };
}

function claudeHost(name: string, play): Host {
  return {
    name,
    lacks: ["plans", "selector", "mending", "responses", "lateClaims"],
    maxRetries: 7,
    start(stage) {
      const sessions = new Map();
      const tools = [...stage.tools, ...(stage.policy.thinkTool ? [stage.policy.thinkTool.name] : [])];
      const { selector: _, ...options } = stage.options;
      const policy = withDeclaredFailure(stage.policySource);
      return {
        async run({ conversation, context, message = GO_ON }) {
          const guard = guardConversation(policy, { ...options, context, otherTools: tools });
          if (!sessions.has(conversation)) sessions.set(conversation, { id: randomUUID() });
          await play(sessions.get(conversation), message, tools, portsFor(stage, guard.hooks));
          return guard.outcome;
        },
        restart() {},
      };
    },
  };
}

describeConformance(
  claudeHost("Claude Code's hook events, replayed", (session, prompt, _tools, ports) => {
    session.messages ??= [];
    return replayRun(session.id, prompt, session.messages, ports);
  }),
);

// Each run starts the binary, which takes a second or two. TOOLRAIL_TEST_CLAUDE_CODE=all plays every file.
describe.skipIf(noClaudeCode)(`the real binary ${NEEDS}`, () => {
  describeConformance(
    claudeHost("Claude Code", (session, prompt, tools, ports) => {
      const job = { session: session.id, isNew: !session.folder, prompt, tools, events: EVENT_NAMES };
      session.folder ??= scratchFile("run");
      const place = { cwd: join(session.folder, "project"), home: join(session.folder, "home") };
      return runClosed("run-scenario.mjs", place, job, ports);
    }),
    (file) => process.env.TOOLRAIL_TEST_CLAUDE_CODE === "all" || ["approvals.yaml", "outcomes.yaml"].includes(file),
  );
});
