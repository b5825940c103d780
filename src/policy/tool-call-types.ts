// What the compiler can tell about calls from the types of an agent's tools. Frameworks are matched by shape, so the
// root entry point imports none.

/** The agent's tools: a list of names or tool objects, or a record by name. */
export type AgentTools = readonly (string | object)[] | Readonly<Record<string, object>>;

export type UnknownArgs = Readonly<Record<string, unknown>>;

/** A call of any tool. The types below work on unions of these, with one member for each tool. */
export interface AnyCall {
  readonly tool: string;
  readonly args: unknown;
}

export interface Call<Name extends string = string, Args = UnknownArgs> {
  readonly tool: Name;
  readonly args: Args;
}

export type CallsOf<Tools> = Tools extends readonly (infer Tool)[]
  ? CallOf<Tool>
  : { [Name in keyof Tools & string]: Call<Name, ArgsOf<Tools[Name]>> }[keyof Tools & string];

type CallOf<Tool> = Tool extends string ? Call<Tool> : Call<NameOf<Tool>, ArgsOf<Tool>>;

type NameOf<Tool> = Tool extends { name: infer Name extends string } | { function: { name: infer Name extends string } }
  ? Name
  : string;

type ArgsOf<Tool> = Shaped<
  // LangChain
  Tool extends { func: (args: infer Args, ...rest: never) => unknown }
    ? Args
    : // AI SDK
      Tool extends { inputSchema: infer Schema }
      ? OutputOf<Schema>
      : // OpenAI Agents
        Tool extends { needsApproval: (context: never, args: infer Args, ...rest: never) => unknown }
        ? Args
        : unknown
>;

type OutputOf<Schema> = Schema extends TypedSchema<infer Output> | { _type: infer Output } ? Output : never;

/** A Standard Schema (zod, Valibot, ArkType), as far as its type goes. */
export interface TypedSchema<Output> {
  readonly "~standard": { readonly types?: { readonly output: Output } | undefined };
}

/** `any`, `unknown`, `never` and a bare string say nothing about argument names. */
type Shaped<Args> = unknown extends Args
  ? UnknownArgs
  : [Args] extends [never]
    ? UnknownArgs
    : [Args] extends [object]
      ? Args
      : UnknownArgs;

export type Glob = `${string}*${string}`;

type GlobPattern<Text> = Text extends `${infer Head}*${infer Tail}`
  ? `${Head}${string}${GlobPattern<Tail> & string}`
  : Text;

/** The calls that a name, a glob or a list of them covers. A glob never covers the think tool. */
export type Covered<Calls extends AnyCall, Think extends string, Ref> = Ref extends readonly (infer Item)[]
  ? Covered<Calls, Think, Item>
  : string extends Ref
    ? Calls
    : Ref extends Think
      ? Call<Think, Readonly<Record<string, string>>>
      : [Extract<Calls, { tool: GlobPattern<Ref> }>] extends [never]
        ? Unnamed<Calls>
        : Extract<Calls, { tool: GlobPattern<Ref> }> | (Ref extends Glob ? Unnamed<Calls> : never);

/** Tools whose names the compiler doesn't know, such as those of an MCP server. Any name may be one of them. */
type Unnamed<Calls extends AnyCall> = Calls extends unknown ? (string extends Calls["tool"] ? Call : never) : never;

type KeysOf<Args> = Args extends unknown ? keyof Args & string : never;

/** The name of an argument that at least one of the calls has. */
export type ArgName<Calls extends AnyCall> = KeysOf<Calls["args"]>;
