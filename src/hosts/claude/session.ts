import { digest } from "../../digest.ts";
import type { TurnEnd } from "../../engine/turn.ts";
import type { Args } from "../../expressions/expression.ts";
import type { BoundPolicy } from "../../runtime/bound-policy.ts";
import type { Conversation } from "../../runtime/conversation.ts";
import { CONVERSATION_SPACE, type Store } from "../../state/store.ts";
import { addedContext, type CallEvent, type HookEvent, type HookOutput, objectsIn, permission } from "./hook-event.ts";
import { readEnding } from "./read-result.ts";
import { UNJUDGED_TOOLS } from "./tools.ts";

/** What Claude Code puts round a prompt of its own making. It does not always set `source`. */
const MACHINE_MADE = /^\s*<(task-notification|teammate-message|cross-session-message|channel)[\s>]/;
/** With these the model writes a later prompt, which must not pass for the user's reply. */
const SCHEDULING_TOOLS = new Set(["ScheduleWakeup", "CronCreate"]);

export interface SessionParts {
  readonly conversation: Conversation;
  readonly store: Store;
  readonly boundPolicy: BoundPolicy;
  readonly tools: readonly string[];
  /** The host's own reason to refuse a call. */
  refusal(event: CallEvent): string | undefined;
  /** Whether a call of a batch, for which no result was recorded, is known not to have run. */
  wasDenied(id: string, response: unknown): boolean;
}

/** Translates one event of a Claude Code session to its conversation. */
export class Session {
  /** Set if the event began a turn. */
  startedTurn = false;
  /** Set if the event ended one. */
  ended: TurnEnd | undefined;
  readonly #parts: SessionParts;
  readonly #conversation: Conversation;

  constructor(parts: SessionParts) {
    this.#parts = parts;
    this.#conversation = parts.conversation;
  }

  async handle(event: HookEvent): Promise<HookOutput> {
    const steps = this.#conversation.joinedSteps;
    const agent = event.agent_id ?? null;
    switch (event.hook_event_name) {
      case "SessionStart":
        if (event.source === "fork") return this.#tellOfFork();
        if (event.source === "resume") await steps.endSubagents();
        return addedContext("SessionStart", event.source === "compact" ? this.#parts.boundPolicy.prompt : undefined);
      case "UserPromptSubmit":
        return this.#startTurn(event);
      case "PreToolUse":
      case "PreSkillShellCommand":
        return this.#judgeCall(event);
      case "PostToolUse":
      case "PostToolUseFailure":
        await steps.finish(agent, event.tool_use_id, (judged) => readEnding(event, judged));
        return {};
      case "PostToolBatch":
        return this.#endStep(event);
      case "SubagentStart":
        return addedContext("SubagentStart", this.#parts.boundPolicy.promptFor(this.#parts.tools));
      case "SubagentStop":
        await steps.end(agent);
        return {};
      case "Stop":
        return this.#judgeAnswer(event);
    }
  }

  /** No event says which session a fork came from. */
  #tellOfFork(): HookOutput {
    const rules = this.#parts.boundPolicy.needsEarlierTurns.map((id) => `"${id}"`).join(", ");
    const systemMessage = `toolrail: this fork is a new conversation, so ${rules} will start anew. To keep what is spent and banned, resume the original session.`;
    return rules ? { systemMessage } : {};
  }

  async #startTurn({ prompt, source, agent_id }: HookEvent<"UserPromptSubmit">): Promise<HookOutput> {
    const isUsers =
      source === undefined
        ? !MACHINE_MADE.test(prompt) && (await this.#note(scheduledNote(prompt))) === undefined
        : source === "user" || source === "sdk";
    if (!isUsers || agent_id !== undefined) return {};
    await this.#conversation.joinedSteps.end(null);
    await this.#conversation.startTurn(prompt);
    await this.#note("answer", null);
    this.startedTurn = true;
    return addedContext("UserPromptSubmit", this.#parts.boundPolicy.prompt);
  }

  async #judgeCall(event: CallEvent): Promise<HookOutput> {
    const { hook_event_name: name, tool_name: tool, tool_use_id: ref } = event;
    const agent = event.agent_id ?? null;
    const args = event.tool_input as Args;
    if (tool === "StructuredOutput" && agent === null) await this.#note("answer", JSON.stringify(args));
    if (UNJUDGED_TOOLS.has(tool)) return {};
    if (SCHEDULING_TOOLS.has(tool)) await this.#note(scheduledNote(String(args.prompt)), "");
    const refusal = this.#parts.refusal(event);
    if (agent !== null && refusal === undefined && !this.#parts.boundPolicy.covers(tool)) return {};
    const { verdict, message } = await this.#conversation.joinedSteps.begin(agent, { tool, args, ref }, refusal);
    return verdict === "allow" ? {} : permission(name, verdict === "ask" ? "ask" : "deny", message);
  }

  async #endStep({ tool_calls, agent_id }: HookEvent<"PostToolBatch">): Promise<HookOutput> {
    const agent = agent_id ?? null;
    const denied = objectsIn(tool_calls)
      .filter((call) => this.#parts.wasDenied(String(call.tool_use_id), call.tool_response))
      .map((call) => String(call.tool_use_id));
    const ended = await this.#conversation.joinedSteps.end(agent, new Set(denied));
    if (agent !== null) return {};
    if (ended) return this.#stop(ended);
    return addedContext("PostToolBatch", (await this.#conversation.plan()).notice);
  }

  async #judgeAnswer({ last_assistant_message, background_tasks }: HookEvent<"Stop">): Promise<HookOutput> {
    const steps = this.#conversation.joinedSteps;
    await steps.end(null);
    // Only with nothing in the background is it certain that no subagent is at work.
    if (Array.isArray(background_tasks) && objectsIn(background_tasks).every(({ type }) => type === "shell"))
      await steps.endSubagents();
    const text = (await this.#note("answer", null)) ?? last_assistant_message;
    const outcome = await this.#conversation.answer(typeof text === "string" ? text : "");
    if (outcome.status === "retry") return { decision: "block", reason: outcome.feedback };
    if (outcome.status === "failed") return this.#stop(outcome);
    this.ended = outcome;
    return {};
  }

  #stop(ended: TurnEnd): HookOutput {
    this.ended = ended;
    const stopReason = ended.status === "final" ? ended.report : `toolrail: this turn failed. ${ended.message}`;
    return { continue: false, stopReason };
  }

  /** What one hook leaves for a later one. Gives the note as it was, and with `next` replaces or deletes it. */
  async #note(name: string, next?: string | null): Promise<string | undefined> {
    const [space, key] = [CONVERSATION_SPACE + this.#conversation.id, `claude/${name}`];
    let note: string | undefined;
    await this.#parts.store.transact((read) => {
      note = read(space, key) as string | undefined;
      return next === undefined || (next ?? undefined) === note ? [] : [{ space, key, value: next ?? undefined }];
    });
    return note;
  }
}

function scheduledNote(prompt: string): string {
  return `scheduled/${digest(prompt.trim())}`;
}
