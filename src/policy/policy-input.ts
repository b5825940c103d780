import type {
  Agent,
  At,
  CallName,
  CallsOr,
  Checked,
  Duration,
  Expression,
  Given,
  Judged,
  KeyValue,
  Name,
  OneOrMore,
  Output,
  Scope,
  ToolName,
  Tools,
  WholeTools,
  WithFacts,
} from "./agent-types.ts";
import type { Facts, Known, Lets } from "./fact-input.ts";
import type { SectionName } from "./think-tool.ts";
import type { AnyCall, ArgName, Call, Glob, UnknownArgs } from "./tool-call-types.ts";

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
  readonly where?: Expression<WithFacts<A, This> & Earlier<A, Prior>, boolean>;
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
  /** A number, or an expression about the call. */
  readonly max: number | Expression<WithFacts<A, This>, number>;
  /** `shared` counts across conversations, in the store. */
  readonly scope?: Scope | "shared";
  /** Keeps one total for each key. */
  readonly per?: OneOrMore<ArgName<This>> | { readonly value: Expression<WithFacts<A, This>, KeyValue> };
  /** What a call adds to the total, in place of 1. */
  readonly sum?: Expression<WithFacts<A, This>, number>;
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
  readonly allow: boolean | Expression<WithFacts<A, This>, boolean>;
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
  /** Each value of these arguments must come from the user or from a fact. */
  readonly origin: {
    readonly args: OneOrMore<ArgName<This>>;
    /** `user`, or facts, whose keys or single values count. */
    readonly from: OneOrMore<"user" | (keyof A["known"] & string)>;
    /** `ask` asks a person about any other value. */
    readonly else?: "refuse" | "ask";
  };
}

/** That a rule has exactly one kind is checked when it is compiled: as a union, it would garble every type error. */
interface Rule<A extends Agent, Own, Other> extends Partial<Kinds<A, CallsOr<A, Own>, Other>> {
  /** A name, a glob such as `modify_*`, or a list of them. */
  readonly tools: Checked<A, Own>;
  /** The rule covers only calls for which this is true. */
  readonly when?: Expression<WithFacts<A, CallsOr<A, Own>>, boolean>;
  /** The reason, in your words. An expression in `${}` is filled in, and what to call is still added. */
  readonly message?: string;
  /** `warn` reports, and never refuses. */
  readonly mode?: "enforce" | "warn";
}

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
  readonly check?: Expression<
    { readonly text: string; readonly context: A["context"]; readonly now: Date } & A["known"],
    boolean
  >;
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
  FactNames extends string = string,
  Sources = unknown,
  Keys = unknown,
  LetNames extends string = string,
  Values = unknown,
  A extends Agent = Agent<
    Calls,
    Given<Think>,
    Context,
    Given<Named>,
    Known<Given<FactNames>, Given<Sources>, Given<Keys>, Given<LetNames>, Given<Values>>
  >,
> extends Sections<A> {
  /** Named values that expressions can read: from tools, from the application, or from what the user said. */
  readonly facts?: Facts<A, FactNames, Sources, Keys>;
  /** Named expressions. Text is CEL, and any other value but a function is a constant. */
  readonly let?: Lets<A, LetNames, Values>;
  /** Names for some calls of a tool. Each can stand where a tool's name does. */
  readonly calls?: NamedCalls<Agent<Calls, Given<Think>, Context>, Named>;
  /** Each rule by its id. A call must pass every rule that covers it. */
  readonly rules?: Rules<A, Own, Other>;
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
