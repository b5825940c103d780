import { answerText } from "../engine/answer-text.ts";
import type { Plan } from "../engine/plan.ts";
import type { TurnEnd } from "../engine/turn.ts";
import { errorMessage } from "../json.ts";
import type { BoundPolicy } from "./bound-policy.ts";
import type { Conversation } from "./conversation.ts";
import { innermostCall } from "./enclosing-call.ts";
import type { ModelAbilities, ModelPort, ModelResponse, Note, SteeredRequest } from "./model-port.ts";
import type { EnforceOptions, SteeringOptions } from "./options.ts";
import { modelSelector } from "./selector.ts";
import { rejectsToolChoice, steer } from "./steering.ts";

export interface ModelTurn {
  readonly boundPolicy: BoundPolicy;
  readonly conversation: Conversation;
  readonly options: SteeringOptions & Pick<EnforceOptions, "mode" | "selector">;
  /** The user's message, if a turn starts here. */
  readonly message?: string | undefined;
  /** What a person sent for that turn, for `said` and `origin`: no summary, and no task that an agent wrote. */
  readonly said?: readonly string[] | undefined;
}

/** With no `ended` the turn goes on: the response has calls for the host to judge, or is the framework's business. */
export type ModelStep<Response> =
  | { readonly ended?: undefined; readonly response: Response }
  /** There is a response only if it is the accepted answer. */
  | { readonly ended: TurnEnd; readonly response?: Response };

const ALREADY_SHOWN =
  "The answer was not accepted, and had been streamed. Set `holdAnswers` to have such answers retried.";

/** Some providers reject an empty message, and others two in a row from the user. */
const NO_TEXT = "(no answer)";

const rejectingModels = new WeakSet<object>();

/** Asks the model until it calls tools, gives an answer that the policy accepts, or runs out of retries. */
export async function* askModel<Chunk, Response extends ModelResponse>(
  turn: ModelTurn,
  port: ModelPort<Chunk, Response>,
): AsyncGenerator<Chunk, ModelStep<Response>> {
  const { conversation, options, message } = turn;
  if (message !== undefined) {
    // An agent that a tool has started was given its task by another agent, even if that tool has returned.
    const said = (!innermostCall() && turn.said) || [];
    // A message before the last may have had a turn of its own, which gave no answer.
    await conversation.hear(said.slice(0, -1));
    await conversation.startTurn();
    await conversation.hear(said.slice(-1));
    await conversation.select(message, options.selector ?? modelSelector((prompt) => port.ask(prompt)));
  }
  const rejected: Note[] = [];
  for (;;) {
    const plan = await conversation.plan();
    if (plan.ended) return { ended: plan.ended };

    const response = yield* sendSteered(turn, port, plan, rejected);
    const { text, calls, stop, isShown, isNoAnswer } = response;
    const canRetry = !isShown && !port.repairs && !isNoAnswer && options.mode !== "warn";
    const malformed = canRetry && calls.length > 0 && calls.every((call) => call.malformed);
    if ((calls.length > 0 && !malformed) || isNoAnswer) return { response };

    // A small model may copy the stand-in for its own last answer.
    const verdict = await conversation.answer(rejected.length > 0 && text.trim() === NO_TEXT ? "" : text, {
      truncated: stop === "length",
      malformed: malformed || stop === "malformed",
      stopped: stop === "filter" || stop === "paused",
    });
    if (verdict.status === "final") return { ended: verdict, response };
    if (verdict.status === "failed") return { ended: verdict };
    const { reasons, warnings, feedback } = verdict;
    if (isShown)
      return { ended: { status: "failed", reasons, warnings, calls: verdict.calls, message: ALREADY_SHOWN } };
    // Only the text goes back: a call that did not parse would stand unanswered, and providers reject that.
    // Nor does text given in place of a call: a small model would copy it.
    const isInPlaceOfCall = !plan.mayFinish || reasons.includes("finish.malformed");
    const shown = (!isInPlaceOfCall && answerText(text).trim()) || NO_TEXT;
    rejected.push({ role: "assistant", text: shown }, { role: "user", text: feedback });
  }
}

/** The result of a generator that has nothing to stream. */
export async function unstreamed<Result>(generator: AsyncGenerator<never, Result>): Promise<Result> {
  return (await generator.next()).value;
}

/** If the provider rejects the steering, the request is sent again without. */
async function* sendSteered<Chunk, Response extends ModelResponse>(
  turn: ModelTurn,
  port: ModelPort<Chunk, Response>,
  plan: Plan,
  rejected: readonly Note[],
): AsyncGenerator<Chunk, Response> {
  const open = async (request: SteeredRequest): Promise<Opened<Chunk, Response>> => {
    const sent = port.send(request);
    return "next" in sent ? { first: await sent.next(), rest: sent } : { first: { done: true, value: await sent } };
  };
  const request = steeredRequest(turn, port, plan, rejected, !rejectingModels.has(port.model));
  // A rejection comes before the first chunk.
  const { first, rest } = await open(request).catch(async (error: unknown) => {
    const { choice, allowed } = request.steering;
    if ((choice === "auto" && !allowed) || !rejectsToolChoice(error)) throw error;
    const opened = await open(steeredRequest(turn, port, plan, rejected, false));
    // A bad request that the same one without a choice cures may have been bad for another reason, and only once.
    if (/tool.?choice/i.test(errorMessage(error))) rejectingModels.add(port.model);
    return opened;
  });
  if (first.done) return first.value;
  const chunks = rest as AsyncGenerator<Chunk, Response>;
  try {
    yield first.value;
    return yield* chunks;
  } finally {
    await chunks.return(undefined as never);
  }
}

interface Opened<Chunk, Response> {
  readonly first: IteratorResult<Chunk, Response>;
  readonly rest?: AsyncGenerator<Chunk, Response>;
}

function steeredRequest(
  { boundPolicy, options }: ModelTurn,
  { provider, tools, calledTools, hasOtherTools, canForce = true, canMask: takesMask }: ModelAbilities,
  plan: Plan,
  rejected: readonly Note[],
  canChoose: boolean,
): SteeredRequest {
  const canMask = canChoose && takesMask && !hasOtherTools;
  return {
    prompt: boundPolicy.prompt,
    describe: (tool, description) => boundPolicy.describe(tool, description),
    provider,
    steering: steer(plan, {
      tools,
      calledTools,
      provider,
      visibility: options.visibility ?? (provider === "openai" && !canMask ? "remove" : undefined),
      canForce: canChoose && (plan.forced === null ? !hasOtherTools : canForce),
      canMask,
    }),
    blocked: new Set(plan.blocked.map(({ tool }) => tool)),
    notes: plan.notice ? [{ role: "user", text: plan.notice }, ...rejected] : [...rejected],
    isRetry: rejected.length > 0,
    hold: options.holdAnswers ?? (options.mode !== "warn" && (!plan.mayFinish || boundPolicy.judgesText)),
  };
}
