import { type Expression, Fault, type Variables } from "../../expressions/expression.ts";
import { faithfulText } from "../../expressions/json-text.ts";
import { KeyReader } from "../../expressions/keys.ts";
import type { ToolSet } from "../../expressions/tool-set.ts";
import { isRecord } from "../../json.ts";
import type { Call } from "../call.ts";
import type { Mention } from "../mention.ts";
import type { FinishedCall } from "../prior.ts";
import { variablesFor } from "../variables.ts";
import { keyOf } from "./fact.ts";

export interface SourceSpec {
  readonly tools: ToolSet;
  readonly key: readonly string[] | Expression | undefined;
  readonly value: Expression | undefined;
  readonly each: Expression | undefined;
  readonly when: Expression | undefined;
}

/** What one success says: for each key that it is about, a JSON value or nothing. */
export interface Entries {
  readonly values: ReadonlyMap<string, unknown>;
  readonly error: string | undefined;
}

const OUTPUT = ["text", "result", "item"] as const;

/** One entry of a fact's `from`. */
export class ToolSource {
  readonly spec: SourceSpec;
  private readonly names: readonly string[] | undefined;
  private readonly expression: Expression | undefined;

  constructor(spec: SourceSpec) {
    this.spec = spec;
    ({ names: this.names, expression: this.expression } = new KeyReader(spec.key, true));
  }

  /** The arguments that take a key's parts, unless the key is an item's. */
  get argumentNames(): readonly string[] | undefined {
    return this.spec.each ? undefined : new KeyReader(this.spec.key, true).argumentNames;
  }

  /** Whether the call is one of this source's, as far as its arguments tell. */
  matches(call: Call): boolean | Fault {
    const { tools, when } = this.spec;
    const covers = tools.has(call.tool) && tools.covers(call);
    return covers !== false && when && !readsOutput(when) && when.test(call) === false ? false : covers;
  }

  /** The keys that a call's arguments give, or null. */
  keysFromArgs(call: Call): readonly string[] | null {
    if (this.expression?.source !== undefined && readsOutput(this.expression)) return null;
    const keys = this.keysOf(call, [takenArgs(call)]);
    return keys instanceof Fault ? null : keys;
  }

  entriesOf(call: Call, output: FinishedCall): Entries {
    const { each, when, value } = this.spec;
    const values = new Map<string, unknown>();
    const seen = variablesFor({ readsResult: true }, call, { output });
    const items = each ? each.evaluate(seen) : [undefined];
    if (!Array.isArray(items))
      return { values, error: `each: ${items instanceof Fault ? items.message : "expected a list"}` };
    const args = takenArgs(call);
    let error: string | undefined;
    for (const item of items) {
      const variables = each ? { ...seen, item } : seen;
      const counts = when?.test(variables) ?? true;
      const keys = this.keysOf(variables, [item, args, output.result]);
      const found =
        counts === true ? asJson(value ? value.evaluate(variables) : each ? item : output.result) : undefined;
      for (const key of keys instanceof Fault ? [] : keys) values.set(key, found instanceof Fault ? undefined : found);
      if (counts instanceof Fault) error ??= `when: ${counts.message}`;
      else if (counts && keys instanceof Fault) error ??= `key: ${keys.message}`;
      else if (found instanceof Fault) error ??= `value: ${found.message}`;
    }
    return { values, error };
  }

  /** `path` is the place of its tools, and `placeOf` gives that of each other key, with the tools that it is for. */
  mentions(path: Mention["path"], placeOf: (key: keyof SourceSpec) => Pick<Mention, "path" | "of">): Mention[] {
    const { tools, value, each, when } = this.spec;
    const expressions = Object.entries({ key: this.expression, value, each, when });
    return [
      { path, tools },
      ...expressions.map(([key, expression]) => ({
        ...placeOf(key as keyof SourceSpec),
        expression,
        isLate: true,
      })),
    ];
  }

  /** JSON that changes whenever its meaning does. */
  terms(): unknown[] {
    const { tools, value, each, when } = this.spec;
    return [tools.terms(), this.names, ...[this.expression, value, each, when].map((one) => one && [one.fingerprint])];
  }

  /** A name is read from the first of `holders` that has it. One name whose value is a list gives a key for each item. */
  private keysOf(variables: Variables, holders: readonly unknown[]): readonly string[] | Fault {
    const { names, expression } = this;
    if (!names && !expression) return [""];
    const parts = names?.map((name) => holders.map((holder) => fieldOf(holder, name)).find((part) => part != null));
    const value = parts ?? expression?.evaluate(variables);
    if (value instanceof Fault) return value;
    const [only] = parts?.length === 1 ? parts : [];
    const keys = (Array.isArray(only) ? only.map((item) => [item]) : [value]).map((one) => keyOf(one)?.text);
    if (keys.every((key) => key !== undefined) && keys.length > 0) return keys;
    return new Fault(`${names?.join(", ") ?? "it"} is missing, or is not a string, number or boolean`);
  }
}

/** A tool ignores any other argument, so the model could file the result under a key of its choice. */
function takenArgs({ args, takes }: Call): Call["args"] {
  return takes ? Object.fromEntries(Object.entries(args).filter(([name]) => takes.includes(name))) : args;
}

function readsOutput(expression: Expression): boolean {
  return OUTPUT.some((variable) => expression.mayRead(variable));
}

function fieldOf(holder: unknown, name: string): unknown {
  if (holder instanceof Map) return holder.get(name);
  return isRecord(holder) && Object.hasOwn(holder, name) ? holder[name] : undefined;
}

/** What CEL or a function gives, as it will read once it has been stored. */
export function asJson(value: unknown): unknown {
  if (value instanceof Fault || typeof value === "string") return value;
  try {
    return JSON.parse(faithfulText(value));
  } catch {
    return new Fault("it gave no value that JSON can hold");
  }
}
