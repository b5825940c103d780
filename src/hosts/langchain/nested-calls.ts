import { type AIMessage, BaseMessage, type ToolCall, ToolMessage } from "@langchain/core/messages";
import type { RunnableConfig } from "@langchain/core/runnables";
import { getConfig, getCurrentTaskInput } from "@langchain/langgraph";
import { isRecord } from "../../json.ts";
import type { CallHome, EnclosingCall } from "../../runtime/enclosing-call.ts";
import { Batch } from "./batch.ts";
import { gateCall, refusalOf } from "./gate-call.ts";
import { sharesTask } from "./internals.ts";
import { isTruncated, openCalls } from "./messages.ts";
import { callOf, parseArgs } from "./tool-args.ts";
import type { Tool } from "./tools.ts";

const byCall = new WeakMap<EnclosingCall, NestedCalls>();

/** Judges the calls that reach a tool with no toolrail node in between: a subagent's, or those of plain code. */
export class NestedCalls {
  private readonly byMessage = new WeakMap<AIMessage, { signal: unknown; batch: Promise<Batch> }>();
  private readonly unended = new Set<Batch>();
  /** Message ids repeat from one subagent to the next. */
  private readonly idPrefix: string;
  private readonly knownTools: readonly Tool[];

  constructor(idPrefix: string, knownTools: readonly Tool[] = []) {
    this.idPrefix = idPrefix;
    this.knownTools = knownTools;
  }

  static of(enclosing: EnclosingCall): NestedCalls {
    const known = byCall.get(enclosing);
    if (known) return known;
    const calls = new NestedCalls(`${enclosing.key}/`);
    enclosing.onReturn(() => calls.endIdle());
    byCall.set(enclosing, calls);
    return calls;
  }

  get isIdle(): boolean {
    return this.unended.size === 0;
  }

  /** `isApproved`: a person has said yes to this very call already. */
  async invoke(
    home: CallHome,
    tool: Tool,
    input: unknown,
    config: RunnableConfig,
    isApproved = false,
  ): Promise<unknown> {
    const call = callOf(tool, input);
    const batch = await this.batchOf(home, tool, call, config);
    const position = Math.max(0, batch.positionOf(call));
    const request = isApproved && batch.step.waiting.find((each) => each.position === position);
    if (request) await batch.step.approve({ id: request.id, approved: true });
    const gated = {
      home: { ...home, conversation: batch.conversation },
      batch,
      position,
      call,
      tool,
      signal: config.signal,
    };
    this.unended.add(batch);
    try {
      const work = gateCall(gated, async (admitted) => ({ output: await admitted?.invoke(input, config) }));
      const result = await batch.track(position, work);
      return ToolMessage.isInstance(result) ? refusalOf(call, result.text) : result.output;
    } finally {
      if (batch.isDone && this.unended.delete(batch) && (await batch.settled())) await batch.step.end();
    }
  }

  /** Ends the steps whose remaining calls never came, as when other middleware answered them. */
  private async endIdle(): Promise<void> {
    for (const batch of this.unended) {
      if (batch.isBusy) continue;
      this.unended.delete(batch);
      // An interrupted step is taken up again by the run that resumes it.
      if (await batch.settled()) await batch.step.end();
    }
  }

  /** The calls of one AI message are one step, so that none of them unlocks another. Any other call is a step alone. */
  private batchOf(home: CallHome, tool: Tool, call: ToolCall, config: RunnableConfig): Promise<Batch> {
    // A hand-written tool node passes its tools no state.
    const { state = sharesTask() ? getCurrentTaskInput() : undefined } = config as { state?: unknown };
    const messages = isRecord(state) ? state.messages : state;
    const { message, calls } = openCalls(Array.isArray(messages) ? messages.filter(BaseMessage.isInstance) : []);
    const judged = calls.filter(({ name }) =>
      this.knownTools.length > 0 ? this.knownTools.some((each) => each.name === name) : home.boundPolicy.covers(name),
    );
    if (!message || call.id === undefined || !judged.some(({ id }) => id === call.id))
      return this.openBatch(home, tool, [call], {});
    const known = this.byMessage.get(message);
    // A resumed run has another signal, and its own view of the conversation.
    const signal = ((config as { config?: RunnableConfig }).config ?? getConfig())?.signal;
    if (known && known.signal === signal) return known.batch;
    const id = message.id && this.idPrefix + message.id;
    const batch = this.openBatch(home, tool, judged, { id, truncated: isTruncated(message) });
    this.byMessage.set(message, { signal, batch });
    return batch;
  }

  /** A call whose tool is not at hand is judged as written, and again if its schema then changes it. */
  private async openBatch(
    { conversation }: CallHome,
    tool: Tool,
    calls: readonly ToolCall[],
    options: { id?: string; truncated?: boolean },
  ): Promise<Batch> {
    const tools = [tool, ...this.knownTools];
    const parsed = await Promise.all(
      calls.map(async ({ name, args }) => {
        const own = tools.find((each) => each.name === name);
        return { tool: name, args: await parseArgs(own, args) };
      }),
    );
    await this.endIdle();
    return new Batch(conversation, await conversation.step(parsed, { ...options, overlap: true, nested: true }), calls);
  }
}
