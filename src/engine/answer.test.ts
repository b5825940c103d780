import { describe, expect, it } from "vitest";
import { definePolicy } from "../index.ts";
import { judgeAnswer } from "./answer.ts";
import { answerText } from "./answer-text.ts";
import { LocalMemory } from "./local-memory.ts";
import { RuleIndex } from "./rule-index.ts";
import { writtenCalls } from "./written-call.ts";

const judge = (text, { finish = {}, tools = ["search"], ...options } = {}) => {
  const ruleIndex = new RuleIndex(definePolicy({ version: 1, finish }), tools ? { tools } : {});
  return judgeAnswer(ruleIndex, new LocalMemory(), text, options, {}, new Date()).outcome;
};

describe("answerText", () => {
  it.each([
    ["<think>a</think>\n\nb", "b"],
    ["<THINKING>\r\na\r\n</THINKING>\r\nb", "b"],
    ["<think>never closed", ""],
    ["b\n<think>never closed", "b"],
    ["the template opened this\n</think>\nb", "b"],
    ["an open fence\n```js\n</think>\nb", "b"],
    ["<think>a</think>b <think>c</think>d", "b d"],
    ["<think>not `</think>` yet</think>b", "b"],
    ["<think>a</think>b</think>", "b"],
  ])("reads %j as %j", (text, answer) => expect(answerText(text)).toBe(answer));

  it.each([
    "  plain\n",
    "Qwen writes `<think>` first.",
    "It stands between <think> and </think>, as a rule.",
    'Split at "</think>".',
    "Like so:\n```\n<think>\na\n</think>\n```",
    '{"note": "x<think>y"}',
  ])("leaves %j as it is", (text) => expect(answerText(text)).toBe(text));
});

describe("an answer", () => {
  it("is reported without its reasoning", () => {
    expect(judge("<think>hm</think>\nIt is 5.")).toMatchObject({ status: "final", report: "It is 5." });
  });

  it("is never final if the provider stopped it", () => {
    expect(judge("It is", { stopped: true })).toMatchObject({ status: "retry", reasons: ["finish.stopped"] });
    expect(judge("", { stopped: true, finish: { retries: 0 } })).toMatchObject({
      status: "failed",
      reasons: ["finish.stopped"],
    });
  });

  it.each([
    'I will look.\n<tool_call>\n{"arguments": {}, "name": "search"}\n</tool_call>',
    "<tool_call>search\n<arg_key>q</arg_key>",
    '<function_calls><invoke name="search"><parameter name="q">a</parameter></invoke>',
    '<function=search>{"q": "a"}</function>',
    '[TOOL_CALLS]search[ARGS]{"q": "a"}',
    'I will look.\n{"name": "search", "parameters": {"q": "a"}}',
    'search({"q": "a"})',
    "I will look.\r\nsearch({})\r\nOne moment.",
    '```json\n{"name": "search", "arguments": {}}\n```',
    '[{"type": "function", "function": {"name": "search", "arguments": "{}"}}]',
  ])("is sent back for the call in %j", (text) => {
    const { reasons, feedback } = judge(text);
    expect(reasons).toEqual(["finish.malformed"]);
    expect(feedback).toContain("written as text");
  });

  it.each([
    '<tool_call>{"name": "other", "arguments": {}}</tool_call>',
    "Write `<function=search>` to call it.",
    'The log says:\n\n> <invoke name="search">',
    '{"name": "search", "hits": 3}',
    'I ran search({"q": "a"})',
    'other({"q": "a"})',
    "```js\nsearch({ q: query })\n```",
    '{"plan": [\n{"name": "search", "arguments": {}}\n]}',
    "<think><function=search></think>No need to look.",
  ])("is final as %j", (text) => expect(judge(text).status).toBe("final"));

  it("is told whether its table is missing or is not last", () => {
    const feedback = (text) => judge(text, { finish: { table: "end" } }).feedback;
    expect(feedback("No table.")).toContain("must end with a Markdown table");
    expect(feedback("| a |\n|---|\n| 1 |\n\nMore.")).toContain("has text after its table");
  });

  it("takes only markup for a call when the tools are not known", () => {
    expect(judge("<function=any>", { tools: null }).status).toBe("retry");
    expect(judge('{"name": "any", "parameters": {}}', { tools: null }).status).toBe("final");
  });

  it.each([
    ["\nVERDICT: BUY", "final"],
    ["\n\n---\n\n## Verdict\n\n**BUY**\n", "final"],
    ["\n\nVERDICT: BUY, and one more thing", "retry"],
    ["\n\nSo:\n\nVERDICT: BUY", "retry"],
  ])("with a closing table and then %j is %s", (rest, status) => {
    const finish = { table: "end", signal: { marker: "VERDICT", values: ["BUY"] } };
    expect(judge(`| a |\n|---|\n| 1 |${rest}`, { finish }).status).toBe(status);
  });
});

it.each([
  "`",
  "`a``",
  "```\n",
  "~~~~\n~~~\n",
  " ",
  "\n",
  "{\n",
  "<tool_call>",
  '"name"',
  "a <think> ",
  "a({}",
  "a({\n",
])("reaches the end of half a megabyte of %j", (unit) => {
  const filler = `<tool_call>{${unit.repeat(5e5 / unit.length)}.\n~~~~\n`;
  expect(answerText(`${filler}</think>end`)).toBe("end");
  expect(writtenCalls(`${filler}<function=search>`)).toEqual([{ tool: "search", form: "markup" }]);
});
