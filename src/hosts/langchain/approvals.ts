import { Command, getConfig, interrupt } from "@langchain/langgraph";
import { SetupError, UsageError } from "../../errors.ts";
import { isRecord } from "../../json.ts";
import {
  type ApprovalAnswer,
  isAnswer,
  readAnswers,
  type ApprovalRequest as StepRequest,
} from "../../runtime/calls.ts";
import type { Step } from "../../runtime/step.ts";
import { checkpointerOf, scratchpadOf } from "./internals.ts";

const TYPE = "toolrail_approval";

/** `args` are as the tool will get them, and `rules` are the ids of the rules that ask. */
export type ApprovalRequest = Omit<StepRequest, "position">;

/** A run's result, or a state snapshot from `getState`. */
export interface Interrupted {
  readonly __interrupt__?: unknown;
  readonly tasks?: readonly { readonly interrupts: readonly unknown[] }[];
}

export function approvalInterrupts(run: Interrupted): { id: string; requests: ApprovalRequest[] }[] {
  // An agent's own state may have a key named `tasks`.
  const tasks = "messages" in run ? undefined : run.tasks;
  const interrupts = [run.__interrupt__ ?? tasks?.flatMap((task) => task.interrupts)].flat();
  return interrupts.flatMap((each) =>
    isRecord(each) && isRecord(each.value) && each.value.type === TYPE
      ? [{ id: String(each.id), requests: each.value.requests as ApprovalRequest[] }]
      : [],
  );
}

/** The command that resumes a waiting run. It answers toolrail's interrupts, and no others. */
export function answerApprovals(run: Interrupted, answers: readonly ApprovalAnswer[]): Command<unknown, never, never> {
  const interrupts = approvalInterrupts(run);
  const ids = interrupts.flatMap(({ requests }) => requests.map(({ id }) => id));
  if (ids.length === 0) throw new UsageError("This run is not waiting for an approval.");
  const wrong = answers.find((answer) => !isAnswer(answer) || !ids.includes(answer.id));
  if (wrong) {
    throw new UsageError(
      `${JSON.stringify(wrong)} answers no request. Write { id, approved: true or false } with one of: ${ids.join(", ")}.`,
    );
  }
  return new Command({ resume: Object.fromEntries(interrupts.map(({ id }) => [id, answers])) });
}

/** Interrupts until every waiting call of the step has an answer, then settles them in the order of the batch. */
export async function askForApprovals(step: Step): Promise<void> {
  const requests = step.waiting.map(({ id, tool, args, rules, message }) => ({ id, tool, args, rules, message }));
  if (!checkpointerOf(getConfig())) {
    throw new SetupError(
      `${requests[0]?.tool} needs a person's approval, and a run can only wait for one if it has a checkpointer. ` +
        "Pass `checkpointer: new MemorySaver()`, or a durable one, and a thread_id.",
    );
  }
  const answers: ApprovalAnswer[] = [];
  for (let open = requests; open.length > 0; open = open.filter(({ id }) => !readAnswers(answers).has(id))) {
    const given = answersIn(interrupt({ type: TYPE, requests: open }));
    answers.push(...given.filter(({ id }) => open.some((request) => request.id === id)));
  }
  await step.approve(answers);
}

/**
 * LangGraph hands a task's resume values to its interrupts by position. When toolrail has no need to ask again, its
 * answers would go to the next interrupt, such as one inside the tool, which could take them for a yes.
 */
export function passOverAnswers(): void {
  const pad = scratchpadOf(getConfig());
  const last = pad?.resume.findLastIndex((value) => answersIn(value).length > 0) ?? -1;
  while (pad && pad.interruptCounter < last) interrupt({ type: TYPE, requests: [] });
  dropBareAnswers();
}

/** A resume value that names no interrupt goes to every task, also to those that did not ask. */
export function dropBareAnswers(): void {
  const pad = scratchpadOf(getConfig());
  if (pad && answersIn(pad.nullResume).length > 0) pad.nullResume = undefined;
}

function answersIn(resume: unknown): ApprovalAnswer[] {
  return [resume].flat().filter(isAnswer);
}
