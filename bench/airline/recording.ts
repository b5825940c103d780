import { closeSync, openSync, writeSync } from "node:fs";
import { type ScriptedCall, visit } from "./visit.ts";

/** `chat` has the proportions of recorded support chats. `dense` holds little but calls and their results. */
export type Shape = "chat" | "dense";

export interface Counts {
  conversations: number;
  calls: number;
  violations: number;
}

/** A visit as four conversations, by the positions of its calls. Each holds the lookups that its writes need. */
const ERRANDS = [
  [0, 1, 2, 6, 8, 24],
  [3, 7, 9, 10, 11, 5, 12],
  [4, 13, 14, 15, 16, 17],
  [19, 18, 20, 21, 22, 23],
];

const SYSTEM = "- Before you change a booking, list what will change and wait for the customer to agree.\n".repeat(70);
const QUESTION =
  "Yes, that is the trip I mean. Could you tell me what my choices are, and what each of them would cost?";
const REPLY =
  "Here is what I found:\n\n1. **Flight HAT110** leaves Denver at 07:00, and has six economy seats left.\n".repeat(4);

/** Writes OpenAI chat messages, a conversation a line, until the file has so many bytes. Forbidden calls ran too. */
export function writeRecording(path: string, shape: Shape, bytes: number): Counts {
  const counts: Counts = { conversations: 0, calls: 0, violations: 0 };
  const file = openSync(path, "w");
  for (let customer = 0, written = 0; written < bytes; customer++) {
    const calls = visit(customer);
    const conversations = shape === "chat" ? chats(calls) : [[says("user", QUESTION), ...calls.flatMap(exchange)]];
    for (const messages of conversations) written += writeSync(file, `${JSON.stringify({ messages })}\n`);
    counts.conversations += conversations.length;
    counts.calls += calls.length;
    counts.violations += calls.filter((call) => call.refusedBy).length;
  }
  closeSync(file);
  return counts;
}

function chats(calls: readonly ScriptedCall[]): object[][] {
  return ERRANDS.map((positions) => [
    says("system", SYSTEM),
    ...positions.flatMap((position) => [
      says("user", QUESTION),
      ...exchange(calls[position] as ScriptedCall, position),
      says("assistant", REPLY),
    ]),
  ]);
}

function says(role: string, content: string): object {
  return { role, content };
}

function exchange({ tool: name, args, output }: ScriptedCall, position: number): object[] {
  const id = `call_${String(position).padStart(24, "0")}`;
  const call = { id, type: "function", function: { name, arguments: JSON.stringify(args) } };
  return [
    { role: "assistant", content: null, tool_calls: [call] },
    { role: "tool", tool_call_id: id, content: output },
  ];
}
