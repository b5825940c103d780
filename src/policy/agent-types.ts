import type { AnyCall, Call, Covered, Glob, UnknownArgs } from "./tool-call-types.ts";

export type OneOrMore<Item> = Item | readonly Item[];

/** CEL, or a pure, synchronous function of one object that holds the same variables. */
export type Expression<Variables, Result> = string | ((variables: Variables) => Result);

/** A missing key (null, undefined, an empty list) refuses the call. */
export type KeyValue = string | number | boolean | null | undefined;

/** Such as `30s`, `5m`, `2h` or `1d`. */
export type Duration = `${number}${"s" | "m" | "h" | "d"}`;

export type Scope = "conversation" | "turn";

export interface Output {
  /** What the tool returned, as the model reads it. */
  readonly text: string;
  /** That text parsed as JSON, else the text. */
  readonly result: unknown;
}

/** What is known of the agent. */
export interface Agent<
  Calls extends AnyCall = AnyCall,
  Think extends string = string,
  Context = unknown,
  Named = unknown,
  Known = unknown,
> {
  readonly calls: Calls;
  /** The `tool` of each named call. */
  readonly named: Named;
  readonly think: Think;
  readonly context: Context;
  /** The facts and `let`, by name. */
  readonly known: Known;
}

/** Nothing is inferred from this. Unlike `NoInfer`, it leaves a union that conditional types can take apart. */
export type Given<Type> = [Type][Type extends unknown ? 0 : never];

export type ToolName<A extends Agent> = A["calls"]["tool"] | A["think"];

export type CallName<A extends Agent> = string extends keyof A["named"] ? never : keyof A["named"] & string;

export type Name<A extends Agent> = ToolName<A> | CallName<A>;

/** A name, a glob, or a list of them, meaning any one. */
export type Tools<A extends Agent> = OneOrMore<Name<A> | Glob>;

/** The same, where a named call can't stand. */
export type WholeTools<A extends Agent> = OneOrMore<ToolName<A> | Glob>;

type RealTools<A extends Agent, Ref> = Ref extends readonly (infer Item)[]
  ? RealTools<A, Item>
  : Ref extends CallName<A>
    ? A["named"][Ref]
    : Ref;

type CallsIn<A extends Agent, Ref> = Covered<A["calls"], A["think"], RealTools<A, Ref>>;

/** What was written if it names tools, else what could be written: the compiler then suggests the nearest name. */
export type Checked<A extends Agent, Ref> = [Ref] extends [Tools<A>]
  ? [Unmatched<A, Ref extends readonly (infer Item)[] ? Item : Ref>] extends [never]
    ? Ref
    : OneOrMore<Name<A>>
  : Tools<A>;

type Unmatched<A extends Agent, Item> = Item extends Glob ? ([CallsIn<A, Item>] extends [never] ? Item : never) : never;

/** Where a name is misspelt, that is the one error: what depends on it sees any call. */
export type CallsOr<A extends Agent, Ref> = unknown extends Ref
  ? A["calls"]
  : [CallsIn<A, Ref>] extends [never]
    ? Call
    : CallsIn<A, Ref>;

export type Judged<A extends Agent, Calls> = Calls & {
  readonly context: A["context"];
  readonly now: Date;
  /** The tool's MCP annotations, or an empty map. */
  readonly annotations: UnknownArgs;
};

/** Where a call is judged, functions also get the facts and `let`. */
export type WithFacts<A extends Agent, Calls> = Judged<A, Calls> & A["known"];

export type At<Map, Id> = Id extends keyof Map ? Map[Id] : unknown;
