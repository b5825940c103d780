import { type Memory, table } from "../rules/memory.ts";
import type { TurnCall } from "../turn-call.ts";
import type { CallLog } from "./turn-calls.ts";

/** The turn's report. */
export interface FinalAnswer {
  readonly status: "final";
  /** The answer's whole text, or the output of the terminal tool. */
  readonly report: string;
  readonly signal: string | null;
  /** The turn ran out of steps, so the model answered from what it had. */
  readonly capped: boolean;
  /** The terminal tool that ended the turn, if one did. */
  readonly tool?: string;
  /** The ids of `warn` rules that it left unmet. */
  readonly warnings: readonly string[];
  /** What really became of the turn's calls. */
  readonly calls: readonly TurnCall[];
}

/** The turn gave no report that meets the policy. */
export interface FailedTurn {
  readonly status: "failed";
  readonly reasons: readonly string[];
  readonly message: string;
  readonly warnings: readonly string[];
  /** What really became of the turn's calls. */
  readonly calls: readonly TurnCall[];
}

export type TurnEnd = FinalAnswer | FailedTurn;

/** How the turn has gone so far. */
export interface TurnState {
  readonly steps: number;
  /** Steps in a row with every call refused. */
  readonly refusals: number;
  readonly retries: number;
  readonly capped: boolean;
  readonly fresh: boolean;
  /** Thoughts in a row. */
  readonly thoughts: number;
  readonly calls?: CallLog | undefined;
  /** The tool that the last answer was sent back for, until the model's next step. */
  readonly asked?: string | undefined;
  /** Set if the last step ended the turn. */
  readonly ended: TurnEnd | undefined;
}

const turns = table<TurnState>("turn", "permits", "turn");
const NEW_TURN: TurnState = {
  steps: 0,
  refusals: 0,
  retries: 0,
  capped: false,
  fresh: false,
  thoughts: 0,
  ended: undefined,
};

/** The patterns of `finish.requires` that have been met. */
export const metRequirements = table<true>("required", "permits", "turn");

export function readTurn(memory: Memory): TurnState {
  const turn = memory.get(turns, "") ?? NEW_TURN;
  // Format 1 kept no calls.
  return turn.ended && !turn.ended.calls ? { ...turn, ended: { ...turn.ended, calls: [] } } : turn;
}

export function writeTurn(memory: Memory, state: TurnState): void {
  memory.set(turns, "", state);
}
