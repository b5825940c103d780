import type { Path } from "./paths.ts";

/** A name that a policy gives: a fact, or an entry of `let`. */
export interface Definition {
  readonly name: string;
  readonly form: "value" | "table" | "let";
  /** The model is never shown its value. */
  readonly isSecret: boolean;
  /** For a table: how many parts its keys have, where that is known. */
  readonly keyLength?: number | undefined;
  /** For a `let` that is no constant. */
  readonly formula?: Formula | undefined;
  readonly constant?: unknown;
}

/** What other expressions must know of a `let` that they read. */
export interface Formula {
  readonly paths: readonly Path[];
  /** Set if its value is what lies on this one path. */
  readonly alias: Path | undefined;
  /** It is a function, or reads one, so it may read anything. */
  readonly isOpaque: boolean;
  /** Those that it reads, through each `let` too. */
  readonly names: readonly Definition[];
  readonly fingerprint: string | undefined;
  /** The facts without which it can't give this value, or any. */
  factsNeededFor(value: boolean | undefined): ReadonlySet<string>;
  /** It throws what goes wrong. */
  compute(evaluation: Evaluation): unknown;
}

export interface Names {
  readonly all: readonly string[];
  /** A `let` is compiled when it is first asked for. */
  get(name: string): Definition | undefined;
}

export const NO_NAMES: Names = { all: [], get: () => undefined };

/** An entry of a fact that is not known. */
export class Lack {
  readonly fact: string;
  /** The key's parts: none for a single value. */
  readonly key: readonly unknown[];
  /** The key may come from `context`, or from a loaded value. */
  readonly isKeySecret: boolean;

  constructor(fact: string, key: readonly unknown[], isKeySecret: boolean) {
    this.fact = fact;
    this.key = key;
    this.isKeySecret = isKeySecret;
  }
}

/** The facts, as they stand for one call or answer. */
export interface FactSource {
  /** The value, or a `Lack`. It throws if the key is no key. */
  read(name: string, key: unknown, isKeySecret: boolean): unknown;
}

/** To CEL a missing entry is an error, which `||`, `&&`, `exists` and `all` pass over only if it can't matter. */
const MISSING = new Error("an entry of a fact is missing");

type Computed = { readonly value: unknown } | { readonly error: unknown; readonly lacks: readonly Lack[] };

/** One run of an expression, and of each `let` that it reads. */
export class Evaluation {
  readonly variables: object;
  readonly lacks: Lack[] = [];
  /** For functions, whose keys can't be traced: one has read `context` or a loaded value by now. */
  hasReadSecret = false;
  readonly facts: FactSource | undefined;
  private lets: Map<string, Computed> | undefined;

  constructor(variables: object, facts: FactSource | undefined) {
    this.variables = variables;
    this.facts = facts;
  }

  /** The value of a `let`, of a single fact, or of a table's entry. */
  read(definition: Definition, key?: unknown, isKeySecret = false): unknown {
    const { name, form, formula, isSecret } = definition;
    if (form === "let") {
      const value = formula ? this.computed(name, formula) : definition.constant;
      this.hasReadSecret ||= isSecret && !formula?.isOpaque;
      return value;
    }
    if (!this.facts) throw new Error(`the fact ${name} can't be read here`);
    const value = this.facts.read(name, key, isKeySecret);
    this.hasReadSecret ||= isSecret;
    if (!(value instanceof Lack)) return value;
    this.lacks.push(value);
    throw MISSING;
  }

  /** A function could catch the error of a missing entry, and so learn that it is absent. */
  unlessLacking(run: () => unknown): unknown {
    const before = this.lacks.length;
    const value = run();
    if (this.lacks.length > before) throw MISSING;
    return value;
  }

  private computed(name: string, formula: Formula): unknown {
    this.lets ??= new Map();
    let result = this.lets.get(name);
    if (!result) {
      const before = this.lacks.length;
      if (formula.isOpaque) this.lets.set(name, { error: new Error(`${name} reads itself`), lacks: [] });
      try {
        result = { value: formula.compute(this) };
        this.lacks.length = before;
      } catch (error) {
        result = { error, lacks: this.lacks.splice(before) };
      }
      this.lets.set(name, result);
    }
    if ("value" in result) return result.value;
    for (const lack of result.lacks) if (!this.lacks.includes(lack)) this.lacks.push(lack);
    throw result.error;
  }
}
