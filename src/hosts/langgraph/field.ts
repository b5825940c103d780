import { Annotation, BaseChannel, ReducedValue } from "@langchain/langgraph";
import { z } from "zod";
import { SetupError } from "../../errors.ts";
import { isRecord } from "../../json.ts";
import type { Summary } from "../langchain/outcome.ts";
import { mergeSaved } from "../langchain/saved-state.ts";

const FORMAT = 1;

/** One agent's share of the field. */
export interface Part extends Summary {
  readonly saved?: string;
}

/** The value of the `toolrail` key. Read it with `readOutcome` and `readThoughts`. */
export interface Field {
  readonly format: typeof FORMAT;
  /** By the agent's name, which is empty for a graph's only agent. */
  readonly parts: readonly (readonly [name: string, part: Part])[];
}

interface Change {
  readonly saved?: string;
  readonly summary?: Summary;
}

/**
 * A write is a Map, and the field ignores anything else. Neither JSON input nor a value read from a state is a Map,
 * and unlike a private class a Map survives the checkpointer, which stores the writes of an interrupted batch.
 */
export type FieldWrite = ReadonlyMap<string, Change>;

export const EMPTY: Field = Object.freeze({ format: FORMAT, parts: Object.freeze([]) });

export function writePart(name: string, change: Change): { toolrail: FieldWrite } {
  return { toolrail: new Map([[name, change]]) };
}

export function readPart(state: { readonly toolrail?: unknown }, name: string): Part | undefined {
  const field = state.toolrail;
  if (isRecord(field) && field.format === FORMAT) return new Map((field as unknown as Field).parts).get(name);
  if (isRecord(field) && typeof field.format === "number") {
    throw new SetupError(`This thread's toolrail state is in format ${field.format}. Upgrade toolrail to read it.`);
  }
  throw new SetupError(
    "The state has no toolrail field, so nothing would remember what was called. Add `...ToolrailAnnotation.spec` to " +
      "the graph's Annotation.Root, or `toolrail: ToolrailValue` to its StateSchema, and to any schema that narrows it.",
  );
}

function reduce(field: Field, write: unknown): Field {
  if (!(write instanceof Map)) return field;
  const parts = new Map(field.parts);
  for (const [name, { saved, summary }] of write as FieldWrite) {
    const { saved: before, ...known } = parts.get(name) ?? {};
    parts.set(name, { ...(summary ?? known), saved: saved === undefined ? before : mergeSaved(before, saved) });
  }
  return { ...field, parts: [...parts] };
}

/** LangGraph's own reducing channel would obey an `Overwrite` in the input. */
class FieldChannel extends BaseChannel<Field, FieldWrite | Field, Field> {
  lc_graph_name = "ToolrailField";
  private field = EMPTY;

  fromCheckpoint(checkpoint?: Field): this {
    const channel = new FieldChannel();
    channel.field = checkpoint ?? EMPTY;
    return channel as this;
  }

  update(writes: unknown[]): boolean {
    const before = this.field;
    this.field = writes.reduce(reduce, before);
    return this.field !== before;
  }

  get(): Field {
    return this.field;
  }

  checkpoint(): Field {
    return this.field;
  }

  override equals(other: BaseChannel): boolean {
    return other.lc_graph_name === this.lc_graph_name;
  }
}

/** The state field, for `Annotation.Root({ ...MessagesAnnotation.spec, ...ToolrailAnnotation.spec })`. */
export const ToolrailAnnotation = Annotation.Root({
  toolrail: new FieldChannel() as BaseChannel<Field, FieldWrite | Field>,
});

/** The state field, for `new StateSchema({ messages: MessagesValue, toolrail: ToolrailValue })`. */
export const ToolrailValue: ReducedValue<Field, unknown> = new ReducedValue<Field, unknown>(
  // LangGraph checks only the default and an `Overwrite` against this schema.
  z
    .any()
    .refine(() => false, "Only toolrail's nodes may write this field.")
    .default(EMPTY),
  { inputSchema: z.any().overwrite((write) => (write instanceof Map ? write : null)), reducer: reduce },
);
