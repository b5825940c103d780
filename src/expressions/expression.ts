import { digest } from "../digest.ts";
import { isPromise } from "../realm.ts";
import { type CelProgram, celMessage, compileCel, type ValueType, type Variable } from "./cel.ts";
import { type ContextPath, ContextReads } from "./context-reads.ts";
import {
  type Definition,
  Evaluation,
  type FactSource,
  type Formula,
  type Lack,
  type Names,
  NO_NAMES,
} from "./names.ts";
import type { Path } from "./paths.ts";
import { functionScope } from "./scopes.ts";

export type Args = Readonly<Record<string, unknown>>;
export type Context = Readonly<Record<string, unknown>>;
/** What an MCP server says of a tool, such as `readOnlyHint`. */
export type Annotations = Readonly<Record<string, unknown>>;

export const NO_ANNOTATIONS: Annotations = Object.freeze({});

export interface Prior {
  readonly tool: string;
  readonly args: Args;
  readonly text: string;
  readonly result: unknown;
}

export interface Variables {
  readonly tool?: string;
  readonly args?: Args;
  readonly context?: Context;
  readonly now?: Date;
  readonly annotations?: Annotations;
  readonly prior?: Prior;
  readonly text?: string;
  readonly result?: unknown;
  readonly item?: unknown;
  readonly facts?: FactSource | undefined;
}

/** An expression threw, or gave the wrong type. The message may quote `context`, so it is never shown to a model. */
export class Fault {
  readonly message: string;
  /** Set if it has no value because these entries of facts are missing. */
  readonly lacks: readonly Lack[] | undefined;

  constructor(message: string, lacks?: readonly Lack[]) {
    this.message = message;
    this.lacks = lacks;
  }
}

/** One side of a condition's outermost `&&`s, with the values that it compares. */
export interface Clause {
  readonly condition: Expression;
  readonly operands: readonly Expression[];
}

/** What a plan gets from an expression that can't be answered without the call's arguments, or without a missing fact. */
export const NEEDS_ARGS: unique symbol = Symbol("needs args");

/** CEL or a function. It never throws: what goes wrong is a `Fault`. */
export class Expression implements Formula {
  /** The CEL text. A function has none. */
  readonly source: string | undefined;
  /** What it reads of variables and facts, through each `let` too. */
  readonly paths: readonly Path[];
  /** Set when it is just one path from a variable. */
  readonly path: Path | undefined;
  readonly alias: Path | undefined;
  readonly names: readonly Definition[];
  readonly isOpaque: boolean;
  /** Text that changes whenever the meaning of CEL does, to name what is stored under it. */
  readonly fingerprint: string | undefined;
  /** Known for CEL only: a function shows it when it runs. */
  readonly needsArgs: boolean;
  /** Whether it may read `result` or `prior.result`, for which an output must be parsed. */
  readonly readsResult: boolean;
  private readonly program: CelProgram | undefined;
  private readonly run: (variables: Variables, evaluation?: Evaluation) => unknown;
  private readonly seesFacts: boolean;
  private readonly seesNames: boolean;
  private readonly compile: (source: string) => Expression;
  private knownClauses: readonly Clause[] | undefined;
  private contextReads: ContextReads | undefined;

  constructor(
    written: string | ((variables: Variables) => unknown),
    variables: readonly Variable[],
    type: ValueType,
    names: Names = NO_NAMES,
  ) {
    if (typeof written === "string") {
      this.program = compileCel(written, variables, type, names);
      ({ run: this.run, path: this.path, alias: this.alias } = this.program);
      this.source = written.trim().replace(/\s*\n\s*/g, " ");
    } else this.run = names === NO_NAMES ? (values) => written(values) : withNames(written, variables, names);
    this.compile = (source) => new Expression(source, variables, "any", names);
    const own = this.program?.own ?? [];
    this.paths = this.program?.paths ?? [];
    this.names = [...new Set(own.flatMap((name) => [name, ...(name.formula?.names ?? [])]))];
    this.isOpaque = !this.program || own.some(({ formula }) => formula?.isOpaque);
    this.seesFacts = variables.includes("facts");
    this.seesNames = this.program ? own.length > 0 : names !== NO_NAMES;
    const meanings = own.map(({ formula, constant }) => formula?.fingerprint ?? constant);
    this.fingerprint = own.length === 0 ? this.source : digest(JSON.stringify([this.source, meanings]));
    this.needsArgs = this.reads("args");
    this.readsResult = this.mayRead("result") || this.mayRead("prior", "result");
  }

  /** Whether it is known to read a variable, or a field of one. */
  reads(variable: Variable, field?: string): boolean {
    return this.paths.some(([root, next]) => root === variable && (!field || !next || next === field));
  }

  mayRead(variable: Variable, field?: string): boolean {
    if (variable !== "facts") return this.isOpaque || this.reads(variable, field);
    return this.isOpaque ? this.seesFacts : this.names.some(({ form }) => form !== "let");
  }

  factsNeededFor(value: boolean | undefined): ReadonlySet<string> {
    return this.program?.factsNeededFor(value) ?? new Set();
  }

  /** Whether its value may give away what `context` holds, or a loaded fact. */
  get isSecret(): boolean {
    return this.mayRead("context") || this.names.some(({ isSecret }) => isSecret);
  }

  /** Whether it gives the same for the same call, whatever else happens. */
  get isFixed(): boolean {
    return !this.isOpaque && this.paths.every(([root]) => root === "tool" || root === "args");
  }

  /** The text for a model, unless it would give away a secret. */
  get shown(): string | undefined {
    return this.isSecret ? undefined : this.source;
  }

  /** A `let` that stands as a clause gives its own. They are compiled when a refusal first needs them. */
  get clauses(): readonly Clause[] {
    this.knownClauses ??= (this.program?.clauses() ?? []).flatMap(({ condition, operands }) => {
      const formula = this.names.find(({ name }) => name === condition)?.formula;
      if (formula instanceof Expression && formula.clauses.length > 0) return formula.clauses;
      return this.part(condition).map((part) => ({
        condition: part,
        operands: operands.flatMap((operand) => this.part(operand)),
      }));
    });
    return this.knownClauses;
  }

  /** Not every part stands on its own: `cel` in `cel.bind`, for one. */
  private part(source: string): Expression[] {
    try {
      return [this.compile(source)];
    } catch {
      return [];
    }
  }

  /** The paths that it reads in `context`. For a function, those that it has read since `watchContext`. */
  get contextPaths(): ContextPath[] {
    return this.contextReads?.paths ?? this.paths.flatMap(([root, ...path]) => (root === "context" ? [path] : []));
  }

  watchContext(): void {
    if (this.source === undefined) this.contextReads ??= new ContextReads();
  }

  evaluate(variables: Variables): unknown {
    const evaluation = this.seesNames
      ? new Evaluation(variables, this.seesFacts ? variables.facts : undefined)
      : undefined;
    try {
      if (evaluation) return this.compute(evaluation);
      this.contextReads?.observe(this.run, variables);
      return this.run(variables);
    } catch (error) {
      return new Fault(celMessage(error), evaluation?.lacks.length ? evaluation.lacks : undefined);
    }
  }

  compute(evaluation: Evaluation): unknown {
    const { variables, facts } = evaluation;
    this.contextReads?.observe((seen: Variables) => this.run(seen, new Evaluation(seen, facts)), variables);
    return this.run(variables, evaluation);
  }

  test(variables: Variables): boolean | Fault {
    return asBoolean(this.evaluate(variables));
  }

  evaluateWithoutArgs({ tool, context, now, annotations, facts }: Variables): unknown {
    if (this.needsArgs) return NEEDS_ARGS;
    if (!this.isOpaque)
      return unlessLacking(
        this.evaluate(facts ? { tool, context, now, annotations, facts } : { tool, context, now, annotations }),
      );
    let asked = false;
    const value = this.evaluate({
      tool,
      context,
      now,
      annotations,
      facts,
      get args() {
        asked = true;
        return {};
      },
    });
    return asked ? NEEDS_ARGS : unlessLacking(value);
  }

  testWithoutArgs(variables: Variables): boolean | Fault | typeof NEEDS_ARGS {
    const value = this.evaluateWithoutArgs(variables);
    return value === NEEDS_ARGS ? NEEDS_ARGS : asBoolean(value);
  }
}

function withNames(
  written: (variables: Variables) => unknown,
  variables: readonly Variable[],
  names: Names,
): (variables: Variables, evaluation?: Evaluation) => unknown {
  const definitions = (): Definition[] => names.all.flatMap((name) => names.get(name) ?? []);
  const scopeOf = functionScope(
    variables.filter((variable) => variable !== "facts"),
    definitions,
  );
  return (_, evaluation) => evaluation?.unlessLacking(() => written(scopeOf(evaluation)));
}

function unlessLacking(value: unknown): unknown {
  return value instanceof Fault && value.lacks ? NEEDS_ARGS : value;
}

function asBoolean(value: unknown): boolean | Fault {
  if (typeof value === "boolean" || value instanceof Fault) return value;
  return new Fault(`expected true or false, got ${isPromise(value) ? "a promise" : typeof value}`);
}
