import {
  type AgentInputItem,
  type NonStreamRunOptions,
  RunContext,
  Runner,
  RunState,
  type ToolErrorFormatter,
} from "@openai/agents-core";
import { SetupError } from "../../errors.ts";
import type { SpokenMessage } from "../../ledger/rewind.ts";
import type { Policy } from "../../policy/policy.ts";
import type { AgentRun } from "../../runtime/agent-run.ts";
import type { PersonsAnswer } from "../../runtime/calls.ts";
import { GuardedConversation, type RunSetup } from "../../runtime/guarded-conversation.ts";
import type { GuardOptions as SharedOptions } from "../../runtime/options.ts";
import type { AnyAgent } from "./binding.ts";
import { checkVersion } from "./check-version.ts";
import { checkSpanSigns, contextOf, isKeptByServer } from "./internals.ts";
import { stepOf, tieToStep } from "./saved-step.ts";
import { Team } from "./team.ts";

export interface GuardOptions extends SharedOptions {
  /** Runs the agents, with its own model provider, tracing and hooks. Default: `new Runner()`. */
  readonly runner?: Runner | undefined;
}

type State = RunState<unknown, AnyAgent>;
type Input = string | AgentInputItem[] | State;
type RunOptions = NonStreamRunOptions<unknown>;

let spanSignsChecked: Promise<void> | undefined;

/** Runs agents under a policy, for one conversation. */
export class AgentsConversation extends GuardedConversation {
  readonly #policy: Policy;
  readonly #runner: Runner;

  /** @internal */
  constructor(policy: Policy, options: GuardOptions) {
    super(policy, options);
    this.#policy = policy;
    this.#runner = options.runner ?? new Runner();
  }

  /** Takes and gives what the SDK's `run` does. */
  readonly run: Runner["run"] = ((agent: AnyAgent, input: Input, options: RunOptions = {}) =>
    this.#run(agent, input, options)) as never;

  /** In place of `RunState.fromString`. A `context` replaces the saved one, which has been through JSON. */
  async restore<Agent extends AnyAgent, Context = ContextOf<Agent>>(
    agent: Agent,
    saved: string,
    context?: Context,
  ): Promise<RunState<Context, Agent>> {
    const guarded = new Team(this.#policy, agent).first as Agent;
    const state = await (context === undefined
      ? RunState.fromString<Context, Agent>(guarded, saved)
      : RunState.fromStringWithContext(guarded, saved, new RunContext<Context>(context)));
    const { toolrailStep } = JSON.parse(saved);
    tieToStep(state, () => toolrailStep);
    return state;
  }

  async #run(agent: AnyAgent, input: Input, options: RunOptions): Promise<unknown> {
    spanSignsChecked ??= checkSpanSigns();
    await spanSignsChecked;
    const isResume = input instanceof RunState;
    const team = isResume ? Team.of(input.currentAgent) : new Team(this.#policy, agent);
    if (!team) {
      throw new SetupError(
        "This RunState's agents are not guarded. Read it with the conversation's restore(agent, text), not with RunState.fromString.",
      );
    }
    const given = isResume ? contextOf(input) : options.context;
    const context = given instanceof RunContext ? given : new RunContext(given);
    const [tools, turn] = await Promise.all([team.listTools(this.#policy, context), readTurn(input, options)]);
    const run = this.startRun({ ...tools, ...turn, context: context.context });
    const askedAt = isResume ? stepOf(input) : undefined;
    if (isResume) await run.resume(answersIn(input), [askedAt]);

    const { toolNotFoundBehavior = "return_error_to_model" } = options;
    const toolErrorFormatter = explainErrors(run, options.toolErrorFormatter ?? this.#runner.config.toolErrorFormatter);
    const isKept = Boolean(options.conversationId ?? options.previousResponseId) || (isResume && isKeptByServer(input));
    const release = team.bind(this.#policy, run, this.#runner, isKept);
    const started = this.#runner.run(team.first, input, {
      ...options,
      context,
      toolNotFoundBehavior,
      toolErrorFormatter,
    });
    const fail = (): void => {
      // As when an output guardrail trips at an answer that the policy has accepted.
      if (run.ended?.status === "final") run.ended = undefined;
      release();
    };
    // Attached before the caller's own handlers, so that these find the outcome settled.
    started.then(
      (result) => ("completed" in result ? Promise.resolve(result.completed).then(release, fail) : release()),
      fail,
    );
    const result = await started;
    tieToStep(result.state, () => run.batch.step?.id ?? askedAt);
    return result;
  }
}

/** The context that `run` infers for an agent: none, unless the agent declares one. */
type ContextOf<
  Agent extends AnyAgent,
  Context = Parameters<Agent["getSystemPrompt"]>[0]["context"],
> = unknown extends Context ? undefined : Context;

/** Opens one conversation with one user. Make a new one for each: what a call unlocks or spends is kept in it. */
export function guardConversation(policy: Policy, options: GuardOptions = {}): AgentsConversation {
  checkVersion();
  return new AgentsConversation(policy, options);
}

async function readTurn(
  input: Input,
  options: RunOptions,
): Promise<Pick<RunSetup, "message" | "spoken" | "hasHistory">> {
  if (input instanceof RunState) return { message: undefined, hasHistory: true };
  const all: AgentInputItem[] = typeof input === "string" ? [{ role: "user", content: input }] : input;
  const items = all.filter((item) => !("role" in item) || item.role !== "system");
  const said = items.map(spokenIn);
  const isKeptElsewhere = Boolean(options.previousResponseId ?? options.conversationId);
  const last = said.at(-1);
  return {
    message: last?.role === "user" ? last.text : undefined,
    spoken: all !== input || isKeptElsewhere || options.session ? undefined : said.flatMap((each) => each ?? []),
    hasHistory:
      said.some((each) => each?.role !== "user") ||
      isKeptElsewhere ||
      Boolean((await options.session?.getItems(1))?.length),
  };
}

function spokenIn(item: AgentInputItem): SpokenMessage | undefined {
  if (!("role" in item) || (item.role !== "user" && item.role !== "assistant")) return undefined;
  const { role, content } = item;
  if (typeof content === "string") return { role, text: content };
  const texts = content.flatMap((part) => (part.type === "input_text" || part.type === "output_text" ? part.text : []));
  return { role, text: texts.join("\n") };
}

function answersIn(state: State): Map<string, PersonsAnswer> {
  const answers = new Map<string, PersonsAnswer>();
  for (const { rawItem, agent, name } of state.getInterruptions()) {
    // A subagent's requests are its own, and may reuse an id.
    if (rawItem.type !== "function_call" || agent !== state.currentAgent) continue;
    const approved = contextOf(state).isToolApproved({ toolName: name ?? rawItem.name, callId: rawItem.callId });
    if (approved !== undefined) answers.set(rawItem.callId, { approved });
  }
  return answers;
}

/** Gives the policy's words to the results that the SDK writes itself: an unknown tool, and a rejection. */
function explainErrors(run: AgentRun, own: ToolErrorFormatter | undefined): ToolErrorFormatter {
  return async (error) => {
    const { verdict, message } = run.batch.verdict(error.callId);
    const refusal = run.batch.has(error.callId) && verdict === "refuse" ? message : undefined;
    return (await own?.({ ...error, defaultMessage: refusal ?? error.defaultMessage })) ?? refusal;
  };
}
