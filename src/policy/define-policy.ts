import type { Given } from "./agent-types.ts";
import { compilePolicy } from "./compile-policy.ts";
import type { Policy } from "./policy.ts";
import type { PolicyInput } from "./policy-input.ts";
import type { AgentTools, CallsOf, TypedSchema, UnknownArgs } from "./tool-call-types.ts";

export interface DefinePolicyOptions<Tools extends AgentTools = AgentTools, Context = UnknownArgs> {
  /** The agent's tools. Names in the policy are checked against them, by the compiler and again when this runs. */
  readonly tools?: Tools;
  /** Gives `context` its type in the policy's functions. It validates nothing. */
  readonly contextSchema?: TypedSchema<Context>;
}

/** Validates and compiles a policy written in TypeScript. Throws an `InputError` that lists every problem. */
export function definePolicy<
  const Tools extends AgentTools = readonly string[],
  Context = UnknownArgs,
  const Think extends string = "think",
  const Own = Record<string, unknown>,
  const Other = Record<string, unknown>,
  const Parts extends true | readonly string[] = true | readonly string[],
  const Named = Record<string, unknown>,
  FactNames extends string = never,
  const Sources = unknown,
  const Keys = unknown,
  LetNames extends string = never,
  const Values = unknown,
>(
  policy: PolicyInput<
    CallsOf<Given<Tools>>,
    Given<Context>,
    Think,
    Own,
    Other,
    Parts,
    Named,
    FactNames,
    Sources,
    Keys,
    LetNames,
    Values
  >,
  { tools }: DefinePolicyOptions<Tools, Context> = {},
): Policy {
  return compilePolicy(policy, { tools });
}
