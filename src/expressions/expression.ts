import { isPromise } from "../realm.ts";
import { type CelProgram, celMessage, compileCel, type ValueType, type Variable } from "./cel.ts";
import { type ContextPath, ContextReads } from "./context-reads.ts";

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
}

/** An expression threw, or gave the wrong type. The message may quote `context`, so it is never shown to a model. */
export class Fault {
  readonly message: string;

  constructor(message: string) {
    this.message = message;
  }
}

/** What a plan gets from an expression that can't be answered without the call's arguments. */
export const NEEDS_ARGS: unique symbol = Symbol("needs args");

/** CEL or a function. It never throws: what goes wrong is a `Fault`. */
export class Expression {
  /** The CEL text. A function has none. */
  readonly source: string | undefined;
  readonly paths: CelProgram["paths"];
  readonly path: CelProgram["path"];
  /** Known for CEL only: a function shows it when it runs. */
  readonly needsArgs: boolean;
  /** Whether it may read `result` or `prior.result`, for which an output must be parsed. */
  readonly readsResult: boolean;
  private readonly run: (variables: Variables) => unknown;
  private contextReads: ContextReads | undefined;

  constructor(written: string | ((variables: Variables) => unknown), variables: readonly Variable[], type: ValueType) {
    if (typeof written === "string") {
      ({ run: this.run, paths: this.paths, path: this.path } = compileCel(written, variables, type));
      this.source = written.trim().replace(/\s*\n\s*/g, " ");
    } else {
      this.run = written;
      this.paths = [];
    }
    this.needsArgs = this.reads("args");
    this.readsResult = this.mayRead("result") || this.mayRead("prior", "result");
  }

  /** Whether it is known to read a variable, or a field of one. */
  reads(variable: Variable, field?: string): boolean {
    return this.paths.some(([root, next]) => root === variable && (!field || !next || next === field));
  }

  mayRead(variable: Variable, field?: string): boolean {
    return this.source === undefined || this.reads(variable, field);
  }

  /** Whether it gives the same for the same call, whatever else happens. */
  get isFixed(): boolean {
    return this.source !== undefined && this.paths.every(([root]) => root === "tool" || root === "args");
  }

  /** The text for a model, unless it would give away what `context` holds. */
  get shown(): string | undefined {
    return this.mayRead("context") ? undefined : this.source;
  }

  /** The paths that it reads in `context`. For a function, those that it has read since `watchContext`. */
  get contextPaths(): ContextPath[] {
    return this.contextReads?.paths ?? this.paths.flatMap(([root, ...path]) => (root === "context" ? [path] : []));
  }

  watchContext(): void {
    if (this.source === undefined) this.contextReads ??= new ContextReads();
  }

  evaluate(variables: Variables): unknown {
    this.contextReads?.observe(this.run, variables);
    try {
      return this.run(variables);
    } catch (error) {
      return new Fault(celMessage(error));
    }
  }

  test(variables: Variables): boolean | Fault {
    return asBoolean(this.evaluate(variables));
  }

  evaluateWithoutArgs({ tool, context, now, annotations }: Variables): unknown {
    if (this.needsArgs) return NEEDS_ARGS;
    if (this.source !== undefined) return this.evaluate({ tool, context, now, annotations });
    let asked = false;
    const value = this.evaluate({
      tool,
      context,
      now,
      annotations,
      get args() {
        asked = true;
        return {};
      },
    });
    return asked ? NEEDS_ARGS : value;
  }

  testWithoutArgs(variables: Variables): boolean | Fault | typeof NEEDS_ARGS {
    const value = this.evaluateWithoutArgs(variables);
    return value === NEEDS_ARGS ? NEEDS_ARGS : asBoolean(value);
  }
}

function asBoolean(value: unknown): boolean | Fault {
  if (typeof value === "boolean" || value instanceof Fault) return value;
  return new Fault(`expected true or false, got ${isPromise(value) ? "a promise" : typeof value}`);
}
