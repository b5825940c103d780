import { memoryStore, openConversation, parsePolicy } from "toolrail";

// `matches` and `commands` each load a library on demand.
const policy = parsePolicy(`
version: 1
rules:
  once: { tools: pay, limit: 1 }
  plain-ids: { tools: pay, allow: "args.id.matches('^A[0-9]+$')" }
  listed: { tools: pay, allow: "[args.id].all(id, {id: [1]}[id] == [1]) && now > timestamp('2020-01-01T00:00:00Z')" }
  no-push: { tools: shell, allow: "!commands(args.line).exists(c, 'push' in c)" }
`);

/** Uses the root entry point alone, and tells which calls ran. */
export async function payTwice() {
  const conversation = openConversation(policy, { tools: ["pay", "shell"], store: memoryStore(), id: "one" });
  const calls = [
    ...["wrong", "A1", "A2"].map((id) => ({ tool: "pay", args: { id } })),
    ...["git status", "ls && git push"].map((line) => ({ tool: "shell", args: { line } })),
  ];
  const ran = [];
  await conversation.runStep(calls, ({ args }) => {
    ran.push(args.id ?? args.line);
    return "done";
  });
  return ran;
}
