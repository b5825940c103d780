import { isRecord } from "../json.ts";
import { type Args, type Expression, Fault, type Variables } from "./expression.ts";

/** One entity that a call is about. */
export interface Key {
  /** Equal for equal entities: `42` and `"42"` have one text. */
  readonly text: string;
  /** The parts as the call gave them, to build a fix from. */
  readonly parts: readonly unknown[];
}

/** The key of a rule that has no `same` or `per`. */
export const NO_KEY: Key = { text: "", parts: [] };
export const INEXACT: Fault = new Fault("the key is a number too large to be exact");
const WHOLE: readonly Key[] = [NO_KEY];

/** Says which entities a call is about: by argument names, by an expression, or not at all. */
export class KeyReader {
  readonly names: readonly string[] | undefined;
  readonly expression: Expression | undefined;
  private readonly takesLists: boolean;

  constructor(by: readonly string[] | Expression | undefined, takesLists: boolean) {
    if (Array.isArray(by)) this.names = by;
    else this.expression = by as Expression | undefined;
    this.takesLists = takesLists;
  }

  get isKeyed(): boolean {
    return this.names !== undefined || this.expression !== undefined;
  }

  /** The arguments that hold the key's parts, where they can be told. */
  get argumentNames(): readonly string[] | undefined {
    // A path that is normalised already gives itself, so it serves as the argument.
    const normalised = /^normalizePath\(\s*([\w.]+)\s*\)$/.exec(this.expression?.source ?? "")?.[1];
    const [root, ...fields] = this.expression?.path ?? normalised?.split(".") ?? [];
    if (root === "args" && fields.length === 1) return fields;
    if (root === "prior" && fields.length === 2 && fields[0] === "args") return fields.slice(1);
    return this.names;
  }

  read(variables: Variables): readonly Key[] | Fault {
    if (this.names) return this.readArgs(variables.args ?? {});
    const { expression } = this;
    if (!expression) return WHOLE;
    // Arguments are plain JSON, so the interpreter could only throw, which is slow.
    if (expression.path?.[0] === "args") return this.keysOf(follow(variables, expression.path));
    return this.keysOf((expression.path && follow(variables, expression.path)) ?? expression.evaluate(variables));
  }

  readArgs(args: Args): readonly Key[] | Fault {
    const names = this.names ?? [];
    if (names.length === 1) return this.keysOf(own(args, names[0] as string));
    const parts = names.map((name) => own(args, name));
    return parts.every(isScalar) ? [{ text: JSON.stringify(parts.map(String)), parts }] : this.missing(parts);
  }

  keysOf(value: unknown): readonly Key[] | Fault {
    if (isScalar(value)) return [keyOf(value)];
    if (value instanceof Fault) return value;
    if (!this.takesLists || !Array.isArray(value) || value.length === 0 || !value.every(isScalar)) {
      return this.missing([value].flat());
    }
    return [...new Map(value.map((item) => [String(item), keyOf(item)])).values()];
  }

  private missing(parts: readonly unknown[]): Fault {
    if (parts.some((part) => Number.isFinite(part) && !isExact(part))) return INEXACT;
    const what = this.names?.join(", ") ?? this.expression?.source ?? "the key";
    return new Fault(`${what} is missing, or is not a string, number or boolean`);
  }
}

function keyOf(value: unknown): Key {
  return { text: String(value), parts: [typeof value === "bigint" ? Number(value) : value] };
}

function own(args: Args, name: string): unknown {
  return Object.hasOwn(args, name) ? args[name] : undefined;
}

function isScalar(value: unknown): boolean {
  const type = typeof value;
  return type === "string" || type === "boolean" || type === "bigint" || isExact(value);
}

/** Past 2^53 several ids are parsed as one number, and a ban would fall on the wrong one. */
function isExact(value: unknown): boolean {
  return typeof value === "number" && Math.abs(value) <= Number.MAX_SAFE_INTEGER;
}

/** Most keys are a plain path such as `args.id`, which needs no interpreter unless it leads nowhere. */
function follow(variables: Variables, path: readonly string[]): unknown {
  let value: unknown = variables;
  for (const name of path) value = isRecord(value) ? own(value, name) : undefined;
  return value;
}
