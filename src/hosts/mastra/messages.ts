import type { SpokenMessage } from "../../ledger/rewind.ts";

export interface Invocation {
  readonly toolCallId: string;
  readonly state: string;
  readonly errorText?: string;
}

interface Message {
  readonly id: string;
  readonly role: string;
  readonly content: {
    readonly parts: readonly { readonly type: string; readonly text?: string; readonly toolInvocation?: Invocation }[];
    readonly metadata?: { readonly signal?: { readonly type?: string } };
  };
}

/** `input` is the run's own messages. `all` has those from memory too. */
export interface MessageList {
  readonly get: Readonly<Record<"input" | "all", { db(): Message[] }>>;
  add(messages: unknown, source: "input"): MessageList;
  updateToolInvocation(part: { type: "tool-invocation"; toolInvocation: Invocation }): boolean;
}

export interface RunInput {
  /** The user's new messages. With none, the run goes on with the last turn. */
  readonly said: readonly string[];
  /** What user and model have said, unless the application gave plain text and Mastra remembers nothing. */
  readonly spoken?: readonly SpokenMessage[] | undefined;
  /** The run's messages show that the model has spoken before. */
  readonly hasHistory?: boolean;
}

/** Finds what a person has sent to a run, at its start and while it is under way. */
export class UserMessages {
  private given: unknown;
  private readonly seen = new Set<string>();

  /** `given` is the run's input as the application passed it. A resume has none. */
  constructor(given: unknown) {
    this.given = given;
  }

  /** Call it before each step. */
  takeNew(list: MessageList): RunInput {
    const { given } = this;
    this.given = undefined;
    if (given === undefined) return { said: this.takeSent(list) };
    // Read anew, since a processor may have written into the run's copy, as retrieval does.
    const input = new (list.constructor as new () => MessageList)().add(given, "input").get.all.db();
    for (const { id } of input) this.seen.add(id);
    const [own, spoken] = [spokenIn(input), spokenIn(list.get.all.db())];
    const latest = own.slice(own.findLastIndex(({ role }) => role !== "user") + 1);
    return {
      said: [...latest.map(({ text }) => text), ...this.takeSent(list)],
      spoken: typeof given === "string" && spoken.length === 1 ? undefined : spoken,
      hasHistory: [...own, ...spoken].some(({ role }) => role !== "user"),
    };
  }

  /** Those from `sendMessage()` since the model last spoke. */
  private takeSent({ get }: MessageList): string[] {
    const [all, ofThisRun] = [get.all.db(), new Set(get.input.db().map(({ id }) => id))];
    const sent = all
      .slice(all.findLastIndex(({ role }) => role === "assistant") + 1)
      .filter(({ id, role }) => role === "signal" && ofThisRun.has(id) && !this.seen.has(id));
    for (const { id } of sent) this.seen.add(id);
    return spokenIn(sent).map(({ text }) => text);
  }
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
