import type { Path } from "../documents/problems.ts";

/** Stands for the turn's answer, which constraints guard as they guard a tool. No tool has an empty name. */
export const ANSWER = "";

export type Tools = ReadonlySet<string>;

export const NONE: Tools = new Set();

/** A part of the policy, and what it does to some of the tools that it guards. */
export interface Source {
  readonly id: string;
  readonly path: Path;
  readonly says: (guarded: readonly string[]) => string;
}

/**
 * What a rule demands whatever the data, as a machine whose state is one small number that starts at 0.
 * It may permit more than the rule does and never less, so that a dead end here is one in the engine too.
 */
export interface Constraint {
  readonly kind: "off" | "need" | "ban" | "quota" | "debt" | "thought" | "first" | "cap";
  readonly sources: readonly Source[];
  readonly guards: Tools;
  /** Tools whose success can open it. */
  readonly helpers: Tools;
  /** Tools whose admission can close it. */
  readonly harmers: Tools;
  /** Every step moves it, whichever tools are called. */
  readonly seesEveryStep?: boolean;
  /** It refuses nothing while one of these is closed. */
  readonly waitsFor?: readonly Constraint[];
  isOpen(state: number): boolean;
  /** Whether a helper's success would change anything. */
  wantsHelp(state: number): boolean;
  /** After a harmer is admitted. */
  admit(state: number): number;
  /** After a step in which every call succeeded. */
  settle(state: number, step: { helped: boolean; harmed: boolean; calls: number }): number;
  startTurn(state: number): number;
}

interface Parts {
  readonly sources: readonly Source[];
  readonly guards: Tools;
  readonly helpers?: Tools;
  readonly harmers?: Tools;
  /** It starts afresh with each turn. */
  readonly perTurn?: boolean;
}

function base({
  sources,
  guards,
  helpers = NONE,
  harmers = NONE,
  perTurn,
}: Parts): Omit<Constraint, "kind" | "isOpen"> {
  return {
    sources,
    guards,
    helpers,
    harmers,
    wantsHelp: (state) => state === 0,
    admit: (state) => state,
    settle: (state) => state,
    startTurn: (state) => (perTurn ? 0 : state),
  };
}

export function off(parts: Parts): Constraint {
  return { ...base(parts), kind: "off", isOpen: () => false };
}

/** 0: no evidence. 1: evidence. 2: evidence from an earlier turn, where that matters. */
export function need(parts: Parts, earlierTurn = false): Constraint {
  return {
    ...base(parts),
    kind: "need",
    isOpen: (state) => state === (earlierTurn ? 2 : 1),
    admit: () => 0,
    settle: (state, { helped, harmed }) => (helped && !harmed ? state || 1 : state),
    startTurn: (state) => (parts.perTurn ? 0 : earlierTurn && state ? 2 : state),
  };
}

/** 1: a harmer has run, and no helper in a later step. */
export function burden(kind: "ban" | "debt", parts: Parts): Constraint {
  return {
    ...base(parts),
    kind,
    isOpen: (state) => state === 0,
    wantsHelp: (state) => state === 1,
    admit: () => 1,
    settle: (state, { helped, harmed }) => (helped && !harmed ? 0 : state),
  };
}

/** Counts calls. */
export function quota(parts: Parts, max: number): Constraint {
  return {
    ...base({ ...parts, harmers: parts.guards }),
    kind: "quota",
    isOpen: (state) => state + 1 <= max,
    admit: (state) => state + 1,
  };
}

/** Counts the steps of a turn. */
export function cap(parts: Parts, max: number): Constraint {
  return {
    ...base({ ...parts, perTurn: true }),
    kind: "cap",
    seesEveryStep: true,
    isOpen: (state) => state < max,
    settle: (state) => Math.min(state + 1, max),
  };
}

/** 1: the last step that ran anything ran a thought alone. */
export function thought(parts: Parts): Constraint {
  return {
    ...base({ ...parts, perTurn: true }),
    kind: "thought",
    seesEveryStep: true,
    isOpen: (state) => state === 1,
    settle: (state, { helped, calls }) => (calls === 0 ? state : Number(helped && calls === 1)),
  };
}

/** 2: met. With `lapses` it counts steps up to that, since any step may hold a call that fails. */
export function first(parts: Parts, lapses: boolean): Constraint {
  return {
    ...base(parts),
    kind: "first",
    seesEveryStep: true,
    isOpen: (state) => state === 2,
    wantsHelp: (state) => state < 2,
    settle: (state, { helped }) => (helped ? 2 : Math.min(state + Number(lapses), 2)),
  };
}
