import type {
  Agent,
  At,
  CallsOr,
  Duration,
  Expression,
  Given,
  KeyValue,
  Name,
  OneOrMore,
  Output,
  Scope,
  Tools,
  WithFacts,
} from "./agent-types.ts";
import type { Glob } from "./tool-call-types.ts";

interface Reading<Seen> {
  /** Makes it a table. A name is the item's field under `each`, else an argument, else the result's field. */
  readonly key?: OneOrMore<string> | { readonly value: Expression<Seen, OneOrMore<KeyValue>> };
  /** What to keep. Default: `result`, or `item` under `each`. */
  readonly value?: Expression<Seen, unknown>;
  /** A list: one entry for each `item`. */
  readonly each?: Expression<Seen, readonly unknown[]>;
  /** Only successes for which this is true count. */
  readonly when?: Expression<Seen, boolean>;
}

type Returned<Calls> = Calls & Output & { readonly item: unknown };

type Source<A extends Agent> = Name<A> | Glob | ({ readonly tool: Tools<A> } & Reading<Returned<A["calls"]>>);

/** That a fact has exactly one source is checked when it is compiled. */
interface Fact<A extends Agent, From>
  extends Reading<Returned<[From] extends [OneOrMore<string>] ? CallsOr<A, From> : A["calls"]>> {
  /** The tools whose latest success gives it. Name the lookup first, then the tools that change it. */
  readonly from?: OneOrMore<Source<A>>;
  /** The application's function gives it: pass that in the host's `facts` option. */
  readonly load?: true;
  /** True once a message of the user's has met this. */
  readonly said?: Expression<{ readonly text: string }, boolean>;
  readonly scope?: Scope;
  /** An entry older than this is void. A loaded value is kept this long. */
  readonly maxAge?: Duration;
  /** A call of these tools voids the entry, unless it fails. */
  readonly until?: Tools<A>;
  /** For a single value: the first stands, and nothing voids it. */
  readonly keep?: "first";
}

/** As in `Rules`, the first branch is only there to infer from. */
export type Facts<A extends Agent, Names extends string, Sources, Keys> = [Given<Sources>] extends [never]
  ? { [Id in Names]: unknown } & {
      [Id in keyof Sources]: { from?: OneOrMore<Sources[Id] | { tool: Sources[Id] }>; load?: Sources[Id] };
    } & { [Id in keyof Keys]: { key?: Keys[Id]; from?: OneOrMore<string | { key?: Keys[Id] }> } }
  : { readonly [Id in Given<Names>]: Fact<A, At<Given<Sources>, Id>> };

type Constant = number | boolean | readonly unknown[] | { readonly [key: string]: unknown };

export type Lets<A extends Agent, Names extends string, Values> = [Given<Values>] extends [never]
  ? { [Id in Names]: unknown } & { [Id in keyof Values]: Values[Id] }
  : { readonly [Id in Given<Names>]: Constant | Expression<WithFacts<A, A["calls"]>, unknown> };

/** A key of several parts is read as `table[one][other]`. */
type Table<Key> = {
  readonly [key: string]: Key extends readonly [unknown, unknown, ...infer Rest] ? Table<[unknown, ...Rest]> : unknown;
};

/** A tool's result is `unknown`, and so is what a loader returns. With neither source, it is `said`. */
type FactValue<From, Key> = unknown extends From ? boolean : unknown extends Key ? unknown : Table<Key>;

/** What functions get of the policy's facts and `let`. */
export type Known<FactNames extends string, Sources, Keys, LetNames extends string, Values> = {
  readonly [Id in FactNames]: string extends Id ? unknown : FactValue<At<Sources, Id>, At<Keys, Id>>;
} & {
  readonly [Id in LetNames]: At<Values, Id> extends Constant ? At<Values, Id> : unknown;
};
