import { appendFileSync, cpSync, mkdtempSync, readdirSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { describe, expect, onTestFinished, test } from "vitest";
import { outlineOf, readOutline } from "../../../test/support/read-outline.ts";
import { hasSharedTraces, sharedTrace } from "../../../test/support/shared.ts";
import { audit } from "../../audit/index.ts";
import { definePolicy } from "../../index.ts";

const sample = (name) => fileURLToPath(new URL(`../formats/samples/${name}`, import.meta.url));
const FOLDER = sample("claude-code");
const [SESSION] = readdirSync(FOLDER).sort();
const SUBAGENTS = join(SESSION, "subagents");
const [SUBAGENT] = readdirSync(join(FOLDER, SUBAGENTS)).sort();

const briefly = ({ events }) =>
  events.flatMap(({ type, text, calls }) => {
    if (type !== "step") return type === "user" ? `user: ${text.slice(0, 23)}` : [];
    return (
      calls.map(({ tool, args, result }) => `${args.command ?? tool} ${result?.status}`).join(" | ") ||
      `answer: ${text}`
    );
  });
const FIRST_TURN = [
  "Read returned | echo hi; exit 3 error | Bash failed | Write failed",
  "Agent returned",
  "echo checked returned",
  "Agent error",
  "answer: Checked.",
  "sleep 2 returned",
  "answer: The slow check is done.",
];
const SECOND_TURN = ["echo again returned", "answer: Done again."];

test.each([FOLDER, join(FOLDER, `${SESSION}.jsonl`)])(
  "a session is one conversation with its subagents: %#",
  async (path) => {
    const { recordings, errors } = await readOutline(path);
    expect(errors).toEqual([]);
    expect(recordings.map(briefly)).toEqual([
      ["user: Tidy a.txt.", ...FIRST_TURN, "user: Again.", ...SECOND_TURN, "user: <command-name>/compact<"],
    ]);
  },
);

test("its stream has the same steps", async () => {
  const { recordings, errors } = await readOutline(sample("claude-stream.jsonl"));
  expect(errors).toEqual([]);
  const lines = briefly(recordings[0]);
  expect(lines.filter((line) => line !== "user: ")).toEqual([...FIRST_TURN, ...SECOND_TURN]);
  expect(lines[lines.indexOf(SECOND_TURN[0]) - 1]).toBe("user: ");
});

test("rules see a subagent's calls once, and a result as a hook would", async () => {
  const read = { tool: "Read", where: "prior.result.file.numLines == 2 && prior.text == 'hello\\n'" };
  const rules = { three: { tools: "Bash", limit: 3 }, read: { tools: "Agent", after: read } };
  const files = [join(FOLDER, SUBAGENTS, SUBAGENT), join(FOLDER, `${SESSION}.jsonl`)];
  const report = await audit(definePolicy({ version: 1, rules }), files);
  expect(report).toMatchObject({ conversations: 1, calls: 9, errors: [] });
  expect(report.violations.map(({ args }) => args.command)).toEqual(["sleep 2", "echo again"]);
});

test("a subagent's bad line is named, and a session in which nothing was said is no error", async () => {
  const folder = mkdtempSync(join(tmpdir(), "toolrail-test-"));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  cpSync(FOLDER, folder, { recursive: true });
  appendFileSync(join(folder, SUBAGENTS, SUBAGENT), "oops\n");
  writeFileSync(join(folder, "empty.jsonl"), '{"type":"summary","summary":"Tidying","leafUuid":"a"}\n');
  const { recordings, errors } = await readOutline(folder);
  expect(recordings).toHaveLength(1);
  expect(errors).toEqual([expect.stringMatching(/agent-\w+\.jsonl:\d+: not valid JSON/)]);
});

describe("lines", () => {
  const line = (uuid, type, content, id?) => ({ type, uuid, sessionId: "s", message: { id, content } });
  const use = (id) => [{ type: "tool_use", id, name: id, input: {} }];
  const result = (tool_use_id) => [{ type: "tool_result", tool_use_id, content: "ok" }];

  test("that share a response's id are one step, though a result comes between them", async () => {
    const lines = [
      line("1", "assistant", use("a"), "m"),
      line("2", "user", result("a")),
      line("3", "assistant", use("b"), "m"),
    ];
    expect(await outlineOf([...lines, ...lines])).toEqual(["a({}) returned ok | b({}) no result"]);
  });

  test("of an answer that a hook sent back are no answer", async () => {
    const lines = [
      line("1", "assistant", "Draft", "m"),
      line("2", "user", "Stop hook feedback:\nNo."),
      line("3", "assistant", "Final", "n"),
    ];
    expect(await outlineOf(lines)).toEqual(["answer: Final"]);
  });

  test("with a message of an unknown kind are an error", async () => {
    await expect(outlineOf([line("1", "user", "Go."), line("2", "teammate", use("a"))])).rejects.toThrow(
      'unknown kind of transcript line "teammate"',
    );
  });
});

test.skipIf(!hasSharedTraces)("a transcript of version 1", async () => {
  const { recordings, errors } = await readOutline(sharedTrace("formats/claude-code.jsonl"));
  expect(errors).toEqual([]);
  expect(briefly(recordings[0]).filter((line) => !/^(user|answer): /.test(line))).toEqual([
    "Edit returned",
    "python /tmp/decorator_example.py returned",
  ]);
});
