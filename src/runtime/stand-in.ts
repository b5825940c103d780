import type { Args } from "../expressions/expression.ts";

/** Takes a tool's place for one call of an eval. It returns the output, or throws. */
export type StandIn = () => unknown;

/** Gives nothing if the tool itself is to run. */
export type FindStandIn = (call: { readonly tool: string; readonly args: Args }) => StandIn | undefined;

/** Global, so that it reaches every host, policy and copy of toolrail, however an agent under evaluation is built. */
const FIND = Symbol.for("toolrail.findStandIn");

export function setStandIns(find: FindStandIn): void {
  Reflect.set(globalThis, FIND, find);
}

export function standIns(): FindStandIn | undefined {
  return Reflect.get(globalThis, FIND);
}
