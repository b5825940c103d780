import type { Decision } from "../engine/decision.ts";
import type { Ending } from "../engine/ending.ts";
import type { TurnEnd } from "../engine/turn.ts";
import type { Args } from "../expressions/expression.ts";
import { endJoinedStep, finishJoinedCall, joinedSubagents, joinStep } from "../ledger/joined-step.ts";
import { refuseStepOffline } from "../ledger/outage.ts";
import type { Entry } from "../ledger/step-record.ts";
import type { TransactionRunner } from "../state/transactions.ts";
import { freeze, type ToolCall } from "./calls.ts";
import { runJudging } from "./loading.ts";

const NONE: ReadonlySet<string> = new Set();

/**
 * The steps of a host that shows a response's calls one at a time, each perhaps to another process. An agent's calls
 * are one step until the host ends it. `agent` is a subagent's id, or null for the agent itself.
 */
export class JoinedSteps {
  readonly #runner: TransactionRunner;
  readonly #checkCounters: (() => Promise<void>) | undefined;

  constructor(runner: TransactionRunner, checkCounters: (() => Promise<void>) | undefined) {
    this.#checkCounters = checkCounters;
    this.#runner = runner;
  }

  /** Unless it is refused, the call counts as running from now on. `refusal` is the host's own reason to refuse it. */
  async begin(agent: string | null, toolCall: ToolCall, refusal?: string): Promise<Decision> {
    const [call, newId] = [freeze(toolCall), `${toolCall.ref}.${Math.random().toString(36).slice(2, 10)}`];
    await this.#checkCounters?.();
    return runJudging(
      this.#runner,
      (transaction) => joinStep(transaction, { agent, call, newId, refusal }),
      (transaction) => (refuseStepOffline(transaction, newId, [call], false).entries[0] as Entry).decision,
    );
  }

  /** Records how the running call with this `ref` came back. `read` is given the arguments that were judged. */
  async finish(agent: string | null, ref: string, read: (judged: Args) => Ending): Promise<void> {
    await this.#runner.run(
      (transaction) => finishJoinedCall(transaction, agent, ref, read),
      () => {},
    );
  }

  /** Grants what the step's successes permit. A call with no result is unknown, unless its `ref` is in `notRun`. */
  async end(agent: string | null, notRun = NONE): Promise<TurnEnd | undefined> {
    return this.#runner.run(
      (transaction) => endJoinedStep(transaction, agent, notRun),
      () => undefined,
    );
  }

  /** For when no subagent is at work. The calls of one that was killed would count as running for ever. */
  async endSubagents(): Promise<void> {
    await this.#runner.run(
      (transaction) => {
        for (const agent of joinedSubagents(transaction)) endJoinedStep(transaction, agent, NONE);
      },
      () => {},
    );
  }
}
