import { describe, expect, it } from "vitest";
import { audit } from "../audit/index.ts";
import { check } from "../check/check.ts";
import { definePolicy, openConversation, parsePolicy } from "../index.ts";

const tools = ["Bash", "Edit"];
const calls = {
  run_tests: { tool: "Bash", when: "commands(args.command) == [['npm', 'test']]", example: { command: "npm test" } },
  git_push: { tool: "Bash", when: "['git', 'push'] in commands(args.command)" },
  change: { tool: "Edit" },
};
const green = { tools: "git_push", after: { tool: "run_tests", until: "change" } };
const policyOf = (sections) => definePolicy({ version: 1, calls, rules: { green }, ...sections }, { tools });
const bash = async (conversation, command) =>
  (await conversation.runStep([{ tool: "Bash", args: { command } }], () => "ok")).results[0].decision;

describe("what the model is told", () => {
  it("explains each name in the prompt, without context", () => {
    const hidden = { ...calls.git_push, when: "args.command == context.release" };
    expect(
      policyOf({ calls: { ...calls, git_push: hidden } })
        .prompt.split("\n")
        .slice(1),
    ).toEqual([
      "- Before Bash (git_push), call Bash (run_tests), and wait for its result. After Edit, call it again.",
      "",
      "A name in brackets is no tool. It means only some calls:",
      `- run_tests: a call of Bash where ${calls.run_tests.when}, such as one with {"command":"npm test"}.`,
      "- git_push: certain calls of Bash.",
    ]);
  });

  it("gives the real call to make, and says when a line could not be read", async () => {
    const conversation = openConversation(policyOf({}), { tools });
    expect((await bash(conversation, "git push")).message).toContain('Call Bash({"command":"npm test"}) now.');
    const { message, reasons } = await bash(conversation, "$GIT push");
    expect(message).toContain("don't show whether it is a case of git_push");
    expect(reasons[0].error).toMatch(/not literal/);
  });
});

it.each([
  ["calls: [a]", 2, /Expected a map/],
  ["calls:\n  a*: { tool: Bash }", 3, /A call's name/],
  ["calls:\n  a:\n    tools: Bash", 4, /tool/],
  ["calls:\n  a: { tool: Bash }\n  b: { tool: a }", 4, /"a" is a named call/],
  ["calls:\n  a:\n    tool: Bash\n    when: text == 'a'", 5, /no `text` here/],
  ["calls:\n  a:\n    tool: Bash\n    when: args.n > 1\n    example: { n: 1 }", 6, /not a call of a: `when` is false/],
  ["calls: { a: { tool: Bash } }\nrules:\n  r: { tools: a, first: turn }", 4, /`first` takes only whole tools/],
  ["calls: { a: { tool: Bash } }\nfinish: { terminal: a }", 3, /`finish.terminal` takes only/],
  ["calls: { a: { tool: Bash } }\nselect: { max: 1, always: a }", 3, /`select` takes only/],
  ["calls: { a: { tool: Bash } }\nreadOnly: a", 3, /`readOnly` takes only/],
  ["calls: { a: { tool: Bash } }\npriority: [{ tool: a, use: b }]", 3, /`priority` takes only/],
  ["calls: { a: { tool: Bash } }\nsuccess:\n  Bash: 'true'\n  a: 'false'", 5, /never applies/],
])("reports the mistake in %j with its line", (text, line, message) => {
  const problem = expect.objectContaining({ line, message: expect.stringMatching(message) });
  expect(() => parsePolicy(`version: 1\n${text}`)).toThrow(
    expect.objectContaining({ problems: expect.arrayContaining([problem]) }),
  );
});

it("checks names against the agent's tools", () => {
  expect(() => policyOf({ calls: { ...calls, Edit: { tool: "Bash" } } })).toThrow(/The agent has a tool "Edit"/);
  expect(() => policyOf({ calls: { ...calls, change: { tool: "Edti" } } })).toThrow(/Did you mean .Edit/);
  expect(() => policyOf({ rules: { r: { tools: "git_psuh", limit: 1 } } })).toThrow(/Did you mean .git_push/);
});

it("voids evidence when the call that gave it is redefined", async () => {
  const before = openConversation(policyOf({}), { tools });
  await bash(before, "npm test");
  const reopened = (policy) => openConversation(policy, { tools, state: before.snapshot() });
  const edited = policyOf({ calls: { ...calls, run_tests: { tool: "Bash", when: "args.command == 'make'" } } });
  expect((await bash(reopened(policyOf({})), "git push")).verdict).toBe("allow");
  expect((await bash(reopened(edited), "git push")).verdict).toBe("refuse");
});

it("is followed by check", () => {
  const { paths, graph, errors } = check(policyOf({}), { tools, explain: true, graph: true });
  expect([errors, paths]).toMatchObject([[], [{ tool: "git_push", turns: [[["run_tests"], ["git_push"]]] }]]);
  expect(graph).toContain('["run_tests"]');
  const cycle = check(
    policyOf({ rules: { a: { tools: "git_push", after: "run_tests" }, b: { tools: "run_tests", after: "git_push" } } }),
    { tools },
  );
  expect(cycle.errors).toMatchObject([{ code: "never-runs", tools: ["run_tests", "git_push"] }]);
  expect(cycle.warnings.find(({ code }) => code === "unused-name").message).toContain('"change"');
});

it("is followed by the audit", async () => {
  const messages = ["git push", "npm test", "git push"].flatMap((command, id) => [
    {
      role: "assistant",
      tool_calls: [{ id: `${id}`, function: { name: "Bash", arguments: JSON.stringify({ command }) } }],
    },
    { role: "tool", tool_call_id: `${id}`, content: "ok" },
  ]);
  const report = await audit(policyOf({}), { name: "run", data: { messages } });
  expect(report.violations).toMatchObject([{ rule: "green" }]);
});
