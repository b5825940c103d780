import { RunState } from "@openai/agents-core";

/** Its answers are for that step alone, though a later call may have the same id and arguments. */
const steps = new WeakMap<object, () => unknown>();

/** Has a run's state name the step that it waits at, in its saved text too. */
export function tieToStep(state: Pick<RunState<unknown, never>, "toJSON">, step: () => unknown): void {
  steps.set(state, step);
  state.toJSON = (options) => ({ ...RunState.prototype.toJSON.call(state, options), toolrailStep: step() });
}

export function stepOf(state: object): unknown {
  return steps.get(state)?.();
}
