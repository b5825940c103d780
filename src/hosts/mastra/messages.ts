import type { SpokenMessage } from "../../ledger/rewind.ts";

export interface Invocation {
  readonly toolCallId: string;
  readonly state: string;
  readonly errorText?: string;
}

interface Message {
  readonly role: string;
  readonly content: {
    readonly parts: readonly { readonly type: string; readonly text?: string; readonly toolInvocation?: Invocation }[];
    readonly metadata?: { readonly signal?: { readonly type?: string } };
  };
}

/** `input` is the run's own messages. `all` has those from memory too. */
export interface MessageList {
  readonly get: Readonly<Record<"input" | "all", { db(): Message[] }>>;
  updateToolInvocation(part: { type: "tool-invocation"; toolInvocation: Invocation }): boolean;
}

export interface RunInput {
  /** The user's new messages. With none, the run goes on with the last turn. */
  readonly said: readonly string[];
  /** What user and model have said, unless the application gave plain text and Mastra remembers nothing. */
  readonly spoken: readonly SpokenMessage[] | undefined;
  /** The input shows that the model has spoken before. */
  readonly hasHistory: boolean;
}

export function readInput({ get }: MessageList, isText: boolean): RunInput {
  const [input, spoken] = [spokenIn(get.input.db()), spokenIn(get.all.db())];
  const answered = input.findLastIndex(({ role }) => role !== "user");
  return {
    said: input.slice(answered + 1).map(({ text }) => text),
    spoken: isText && spoken.length === 1 ? undefined : spoken,
    hasHistory: answered >= 0,
  };
}

/** Reminders and notifications reach the model as the user's words, but no person sent them. */
function spokenIn(messages: readonly Message[]): SpokenMessage[] {
  return messages.flatMap(({ role, content }): SpokenMessage[] => {
    const speaker = role === "signal" ? content.metadata?.signal?.type : role;
    if (speaker !== "user" && speaker !== "assistant") return [];
    return [
      { role: speaker, text: content.parts.flatMap(({ type, text = "" }) => (type === "text" ? text : [])).join("\n") },
    ];
  });
}
