import { SetupError, UsageError } from "../../errors.ts";
import { isRecord } from "../../json.ts";
import type { ToolInfo } from "../../policy/describe-tools.ts";
import { compiled, isSamePolicy, type Policy } from "../../policy/policy.ts";
import type { AgentRun } from "../../runtime/agent-run.ts";
import { readAnswers } from "../../runtime/calls.ts";
import type { CallHome } from "../../runtime/enclosing-call.ts";
import type { TurnOutcome } from "../../runtime/guarded-conversation.ts";
import { enforces, standsInFor } from "../../runtime/subagent-store.ts";
import { Caller, waitingInside } from "./caller.ts";
import type { Guard } from "./guard.ts";
import { type CoreTools, contextOf, type RequestValues, suspendedCalls, type ToolRequest } from "./internals.ts";
import { type MessageList, UserMessages } from "./messages.ts";
import { explainRefusals } from "./refusals.ts";
import type { Start } from "./start.ts";
import { ThreadTurn } from "./thread-turn.ts";

/** One call of `generate` or `stream`, or one resume, of an agent that is guarded or runs inside a gated call. */
export class MastraRun {
  readonly agent: { readonly id: string };
  /** Absent if the agent is only a sub-agent here, which is known once the run is open. */
  guard: Guard | undefined;
  readonly callers: readonly Caller[];
  readonly start: Start;
  /** Builds more tools as this run's own were built. */
  build: ((tools: object) => Promise<CoreTools>) | undefined;
  private readonly userMessages: UserMessages;
  private request: ToolRequest | undefined;
  private turn: ThreadTurn | undefined;
  private resume: (() => Promise<void>) | undefined;
  private resuming: Promise<void> | undefined;

  constructor(agent: { readonly id: string }, guard: Guard | undefined, start: Start) {
    this.agent = agent;
    this.start = start;
    this.userMessages = new UserMessages(start.input);
    // A queue that a tool once started hands its context on to agents that have a gate of their own.
    this.callers = Caller.allAround(
      ({ hasReturned, home }) =>
        hasReturned && guard !== undefined && isSamePolicy(home.boundPolicy.policy, guard.policy),
    );
    this.guard = guard;
  }

  /** Mastra's id, which a resume shares with the run that was suspended. */
  get id(): string | undefined {
    return this.request?.runId;
  }

  /** The run in the agent's own conversation. */
  get own(): AgentRun | undefined {
    return this.turn?.run;
  }

  /** A sub-agent's requests for approval are its supervisor's too. */
  get outcome(): TurnOutcome {
    const requests = [...(this.own?.batch.waiting ?? []), ...waitingInside(this.own?.conversation)];
    return this.own?.ended ?? (requests.length > 0 ? { status: "waiting", requests } : { status: "unfinished" });
  }

  get policies(): Policy[] {
    return [...(this.guard ? [this.guard.policy] : []), ...this.callers.map(({ home }) => home.boundPolicy.policy)];
  }

  /** Some rule may want a person asked. */
  get mayAsk(): boolean {
    return this.policies.some((policy) => compiled(policy).parts.some(({ needs }) => needs.includes("approval")));
  }

  /** A stored version of the agent is a copy with its id. */
  isOf(agent: object): boolean {
    return Object(agent).id === this.agent.id;
  }

  /** Whether the tools that this agent is about to build are this run's. */
  takes(agent: object): boolean {
    return this.request === undefined && this.isOf(agent);
  }

  open(request: ToolRequest, teamTools: readonly ToolInfo[]): void {
    this.request = request;
    const { guard } = this;
    if (guard && this.homes.some((home) => standsInFor(home, guard.policy, guard.options.mode))) this.guard = undefined;
    const id = this.lastingId ?? `run:${request.runId}`;
    this.turn = this.guard && new ThreadTurn(this.guard, id, this.start, teamTools);
  }

  /** A resumed run calls a tool before any model, so it is bound as soon as it has its tools. */
  takeUp(tools: CoreTools): void {
    if (!this.start.resumed) return;
    const { data, id } = this.start.resumed;
    const targets = suspendedCalls(this.request as ToolRequest).filter((call) => id === undefined || call.id === id);
    if (targets.length > 1)
      throw new UsageError("Several calls of this run are suspended. Pass the `toolCallId` of one.");
    const [target] = targets;
    const answers = readAnswers(target?.isApproval && isRecord(data) ? { ...data, id: target.id } : []);
    const own = this.turn?.bind(tools);
    this.resume = async () => {
      await own?.resume(answers, [target?.step]);
      for (const caller of this.callers) if (target?.response) await caller.resume(target.response, answers);
    };
  }

  /** Call it before anything is judged. A person's answer counts only now, when Mastra has restored the context. */
  async refresh(values: RequestValues | undefined = this.request?.requestContext): Promise<void> {
    if (this.own && values) this.own.context = contextOf(values);
    this.resuming ??= this.resume?.();
    await this.resuming;
  }

  async beforeStep(tools: CoreTools, messages: MessageList, values: RequestValues): Promise<void> {
    if (!this.request) throw new SetupError("Mastra did not show toolrail this run's tools, so it can't be guarded.");
    const input = this.turn && this.userMessages.takeNew(messages);
    const { guard } = this;
    if (guard && !this.own && !this.homes.some((home) => enforces(home, guard.policy))) {
      const { isDelegated } = this.start;
      const [isLasting, hasHistory] = [this.lastingId !== undefined, input?.hasHistory === true];
      guard.checkIsRemembered({ isLasting, isDelegated, hasHistory });
    }
    await this.refresh(values);
    explainRefusals(messages, this.own ? [this.own, ...this.callers] : this.callers);
    this.turn?.bind(tools, input);
    await this.refresh(values);
  }

  /** A run with no thread is a conversation of its own, which nothing can come back to. */
  forgetIfOver(): void {
    if (this.own?.ended && this.lastingId === undefined) this.turn?.forget();
  }

  /** The one that the application chose. Mastra gives each delegation a new thread. */
  private get thread(): string | undefined {
    return (this.start.isDelegated ? undefined : this.request?.threadId) || undefined;
  }

  /** The conversations that this run is a part of. A thread of its own sets it apart. */
  private get homes(): CallHome[] {
    const { thread } = this;
    return this.callers.flatMap(({ home }) => (thread === undefined || thread === home.conversation.id ? home : []));
  }

  /** With no thread, a sub-agent's own conversation goes by its caller's. */
  private get lastingId(): string | undefined {
    const [caller] = this.callers;
    return this.thread ?? (caller && `${caller.home.conversation.id}/${this.agent.id}`);
  }
}
