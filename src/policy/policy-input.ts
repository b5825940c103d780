import type { SectionName } from "./think-tool.ts";
import type { AnyCall, ArgName, Call, Covered, Glob, UnknownArgs } from "./tool-call-types.ts";

type OneOrMore<Item> = Item | readonly Item[];

/** CEL, or a pure, synchronous function of one object that holds the same variables. */
type Expression<Variables, Result> = string | ((variables: Variables) => Result);

/** A missing key (null, undefined, an empty list) refuses the call. */
type KeyValue = string | number | boolean | null | undefined;

/** Such as `30s`, `5m`, `2h` or `1d`. */
type Duration = `${number}${"s" | "m" | "h" | "d"}`;

type Scope = "conversation" | "turn";

interface Output {
  /** What the tool returned, as the model reads it. */
  readonly text: string;
  /** That text parsed as JSON, else the text. */
  readonly result: unknown;
}

/** What is known of the agent. */
interface Agent<Calls extends AnyCall = AnyCall, Think extends string = string, Context = unknown, Named = unknown> {
  readonly calls: Calls;
  /** The `tool` of each named call. */
  readonly named: Named;
  readonly think: Think;
  readonly context: Context;
}

/** Nothing is inferred from this. Unlike `NoInfer`, it leaves a union that conditional types can take apart. */
export type Given<Type> = [Type][Type extends unknown ? 0 : never];

type ToolName<A extends Agent> = A["calls"]["tool"] | A["think"];

type CallName<A extends Agent> = string extends keyof A["named"] ? never : keyof A["named"] & string;

type Name<A extends Agent> = ToolName<A> | CallName<A>;

/** A name, a glob, or a list of them, meaning any one. */
type Tools<A extends Agent> = OneOrMore<Name<A> | Glob>;

/** The same, where a named call can't stand. */
type WholeTools<A extends Agent> = OneOrMore<ToolName<A> | Glob>;

type RealTools<A extends Agent, Ref> = Ref extends readonly (infer Item)[]
  ? RealTools<A, Item>
  : Ref extends CallName<A>
    ? A["named"][Ref]
    : Ref;

type CallsIn<A extends Agent, Ref> = Covered<A["calls"], A["think"], RealTools<A, Ref>>;

/** What was written if it names tools, else what could be written: the compiler then suggests the nearest name. */
type Checked<A extends Agent, Ref> = [Ref] extends [Tools<A>]
  ? [Unmatched<A, Ref extends readonly (infer Item)[] ? Item : Ref>] extends [never]
    ? Ref
    : OneOrMore<Name<A>>
  : Tools<A>;

type Unmatched<A extends Agent, Item> = Item extends Glob ? ([CallsIn<A, Item>] extends [never] ? Item : never) : never;

/** Where a name is misspelt, that is the one error: what depends on it sees any call. */
type CallsOr<A extends Agent, Ref> = unknown extends Ref
  ? A["calls"]
  : [CallsIn<A, Ref>] extends [never]
    ? Call
    : CallsIn<A, Ref>;

type Judged<A extends Agent, Calls> = Calls & {
  readonly context: A["context"];
  readonly now: Date;
  /** The tool's MCP annotations, or an empty map. */
  readonly annotations: UnknownArgs;
};

type Earlier<A extends Agent, Calls> = { readonly prior: Calls & Output; readonly context: A["context"] };

/** Says which entity a call is about: an argument, several as one composite key, or a value from each call. */
type Same<A extends Agent, This extends AnyCall, Prior, Names> =
  | OneOrMore<Names>
  | {
      readonly value: Expression<Judged<A, This>, OneOrMore<KeyValue>>;
      readonly as: Expression<Earlier<A, Prior>, OneOrMore<KeyValue>>;
    };

interface After<A extends Agent, This extends AnyCall, Ref, Prior extends AnyCall = CallsOr<A, Ref>> {
  /** The tool whose latest success is the evidence. */
  readonly tool: Checked<A, Ref>;
  readonly same?: Same<A, This, Prior, ArgName<This> & ArgName<Prior>>;
  /** Must be true of the evidence. */
  readonly where?: Expression<Judged<A, This> & Earlier<A, Prior>, boolean>;
  readonly scope?: Scope;
  /** Evidence that finished longer ago than this is void. */
  readonly maxAge?: Duration;
  /** A call of these tools, unless it fails, voids the evidence. */
  readonly until?: Tools<A>;
  /** Each admitted call uses up the evidence. */
  readonly consume?: boolean;
  /** The evidence must date from an earlier turn. */
  readonly earlierTurn?: boolean;
  /** A lookup that failed is evidence too, as of a file that is new. */
  readonly orFailed?: boolean;
}

interface NotAfter<A extends Agent, This extends AnyCall, Ref, Prior extends AnyCall = CallsOr<A, Ref>> {
  /** A call of this tool, unless it fails, bans the rule's tools. */
  readonly tool: Checked<A, Ref>;
  readonly same?: Same<A, This, Prior, ArgName<This>>;
  /** Tested when that call succeeds: false takes its ban back. */
  readonly where?: Expression<Earlier<A, Prior>, boolean>;
  readonly scope?: Scope;
  /** A success of these tools in a later step lifts the ban. */
  readonly until?: Tools<A>;
}

interface FollowedBy<A extends Agent, This extends AnyCall, Ref, Next extends AnyCall = CallsOr<A, Ref>> {
  /** The tool that must succeed in a later step of the turn. */
  readonly tool: Checked<A, Ref>;
  readonly same?: OneOrMore<ArgName<This> & ArgName<Next>>;
  /** Must be true of that success. */
  readonly where?: Expression<Judged<A, Next & Output>, boolean>;
}

interface Limit<A extends Agent, This extends AnyCall> {
  readonly max: number;
  /** `shared` counts across conversations, in the store. */
  readonly scope?: Scope | "shared";
  /** Keeps one total for each key. */
  readonly per?: OneOrMore<ArgName<This>> | { readonly value: Expression<Judged<A, This>, KeyValue> };
  /** What a call adds to the total, in place of 1. */
  readonly sum?: Expression<Judged<A, This>, number>;
  /** A share expires this long after admission. Needs `scope` written out. */
  readonly within?: Duration;
  /** `successes` hands the share back when the call fails. */
  readonly count?: "attempts" | "successes";
  /** The name that its totals are kept under. Default: the rule's id. After renaming a rule, give its old id. */
  readonly counter?: string;
}

interface Kinds<A extends Agent, This extends AnyCall, Other> {
  /** A prerequisite. */
  readonly after: Name<A> | Glob | After<A, This, Other>;
  /** A ban. */
  readonly notAfter: Name<A> | Glob | NotAfter<A, This, Other>;
  /** Until one of the rule's tools has succeeded in this scope, other calls and the answer are refused. */
  readonly first: Scope;
  /** A condition on the call. */
  readonly allow: boolean | Expression<Judged<A, This>, boolean>;
  /** A count, a budget or a rate. */
  readonly limit: number | Limit<A, This>;
  /** Ask a person. */
  readonly approve: true;
  /** The call needs a fresh thought. */
  readonly think: true;
  /** An obligation, to be met before the answer. */
  readonly followedBy: Name<A> | Glob | FollowedBy<A, This, Other>;
  /** A loop guard. */
  readonly maxRepeats: number;
  /** No personal data in the arguments. */
  readonly noPii: true | readonly ("email" | "phone" | "card" | "ssn" | "iban")[];
}

/** That a rule has exactly one kind is checked when it is compiled: as a union, it would garble every type error. */
interface Rule<A extends Agent, Own, Other> extends Partial<Kinds<A, CallsOr<A, Own>, Other>> {
  /** A name, a glob such as `modify_*`, or a list of them. */
  readonly tools: Checked<A, Own>;
  /** The rule covers only calls for which this is true. */
  readonly when?: Expression<Judged<A, CallsOr<A, Own>>, boolean>;
  /** The reason, in your words. What to call is still added. */
  readonly message?: string;
  /** `warn` reports, and never refuses. */
  readonly mode?: "enforce" | "warn";
}

type At<Map, Id> = Id extends keyof Map ? Map[Id] : unknown;

type Link<Ref> = string | { readonly tool: Ref };

/**
 * `Own` holds each rule's `tools`, and `Other` the `tool` it refers to. The first branch is never taken: it is only
 * there for the compiler to infer the two from, which keeps intersections out of the errors.
 */
type Rules<A extends Agent, Own, Other> = [Given<Own>] extends [never]
  ? { [Id in keyof Own]: { tools: Own[Id] } } & {
      [Id in keyof Other]: { after?: Link<Other[Id]>; notAfter?: Link<Other[Id]>; followedBy?: Link<Other[Id]> };
    }
  : { readonly [Id in keyof Given<Own>]: Rule<A, Given<Own>[Id], At<Given<Other>, Id>> };

interface NamedCall<A extends Agent, Ref> {
  /** The real tool: a name, a glob, or a list of them. */
  readonly tool: Checked<A, Ref>;
  /** Only calls for which this is true have the name. */
  readonly when?: Expression<Judged<A, CallsOr<A, Ref>>, boolean>;
  /** The arguments of one such call, for a refusal's fix. */
  readonly example?: Partial<CallsOr<A, Ref>["args"]>;
}

/** As in `Rules`, the first branch is only there to infer from. */
type NamedCalls<A extends Agent, Named> = [Given<Named>] extends [never]
  ? { [Id in keyof Named]: { tool: Named[Id] } }
  : { readonly [Id in keyof Given<Named>]: NamedCall<A, Given<Named>[Id]> };

type OfOutput<A extends Agent, Calls> = Expression<Judged<A, Calls & Output>, boolean>;

type OutcomeConditions<A extends Agent> =
  | OfOutput<A, A["calls"]>
  | {
      readonly [Tool in A["calls"]["tool"] | CallName<A> | Glob]?: OfOutput<
        A,
        Tool extends Glob ? A["calls"] : CallsOr<A, Tool>
      >;
    };

interface Finish<A extends Agent> {
  /** Each of these must have succeeded in the turn. */
  readonly requires?: Tools<A>;
  /** A stop signal, such as `FINAL PREDICTION: YES`. */
  readonly signal?: {
    readonly marker: string;
    readonly values: readonly string[];
    readonly required?: boolean;
    readonly at?: "start";
  };
  /** The report holds a Markdown table: anywhere, or as its last block. */
  readonly table?: true | "end";
  readonly check?: Expression<{ readonly text: string; readonly context: A["context"]; readonly now: Date }, boolean>;
  /** For each tool, an RE2 pattern. An answer that matches is sent back unless that tool has succeeded. */
  readonly claims?: { readonly [Tool in Name<A> | Glob]?: string };
  /** A success of one of these ends the turn. */
  readonly terminal?: WholeTools<A>;
  readonly maxSteps?: number;
  readonly maxRefusals?: number;
  readonly retries?: number;
}

interface Sections<A extends Agent> {
  readonly version: 1;
  readonly name?: string;
  /** Tools that change nothing. toolrail calls them itself where a refused call needs their results. */
  readonly readOnly?: WholeTools<A>;
  /** True of the output of a call that did nothing. One expression, or one for each name or glob. */
  readonly failure?: OutcomeConditions<A>;
  /** True of the output of a call that worked. It replaces the guess from the output's shape. */
  readonly success?: OutcomeConditions<A>;
  /** An order of preference for the prompt. It refuses nothing. */
  readonly priority?: readonly { readonly tool: ToolName<A> | Glob; readonly use: string }[];
  /** Narrows the tools for each turn. */
  readonly select?: {
    readonly groups?: Readonly<Record<string, { readonly about: string; readonly tools: WholeTools<A> }>>;
    readonly always?: WholeTools<A>;
    readonly max?: number;
  };
  readonly finish?: Finish<A>;
}

/** A policy as `definePolicy` takes it. That function infers the parameters; with none, any name and call fits. */
export interface PolicyInput<
  Calls extends AnyCall = Call,
  Context = UnknownArgs,
  Think extends string = "think",
  Own = Record<string, unknown>,
  Other = Record<string, unknown>,
  Parts extends true | readonly string[] = true | readonly string[],
  Named = Record<string, unknown>,
> extends Sections<Agent<Calls, Given<Think>, Context, Given<Named>>> {
  /** Names for some calls of a tool. Each can stand where a tool's name does. */
  readonly calls?: NamedCalls<Agent<Calls, Given<Think>, Context>, Named>;
  /** Each rule by its id. A call must pass every rule that covers it. */
  readonly rules?: Rules<Agent<Calls, Given<Think>, Context, Given<Named>>, Own, Other>;
  /** Settings of the think tool. */
  readonly think?: {
    readonly tool?: Think;
    readonly sections?: Parts;
    /** What the model is told about the tool, in place of the standard text. */
    readonly description?: string;
    /** What to write in each section. Without `sections`, the only one is `thought`. */
    readonly hints?: { readonly [Section in SectionName<Given<Parts>>]?: string };
    readonly maxInARow?: number;
    readonly echo?: boolean;
  };
}
