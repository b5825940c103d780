import type { Key } from "../../expressions/keys.ts";
import type { Definition, Lack } from "../../expressions/names.ts";
import type { Path } from "../../expressions/paths.ts";
import type { ToolSet } from "../../expressions/tool-set.ts";
import type { MemoryView, Objection } from "../call.ts";
import type { Prerequisite } from "../demands.ts";
import type { Memory } from "../memory.ts";
import type { Mention } from "../mention.ts";
import type { Need, Permission, Prohibition } from "../watchers.ts";
import type { ReadingRule, Writer } from "./entries-in-use.ts";

/** What an expression gets for an entry that is not known. */
export const UNKNOWN: unique symbol = Symbol("unknown");

/** A named value, or a table of them. A source overrides what it needs. */
export abstract class Fact {
  readonly name: string;
  readonly definition: Definition;
  readonly prohibitions: Prohibition[] = [];
  readonly permissions: Permission[] = [];
  /** Paths start below the fact's name. */
  readonly mentions: Mention[] = [];
  readonly needs: Need[] = [];
  /** Forgetting earlier turns would change its value, where any other fact would only be missing. */
  needsEarlierTurns = false;
  /** The tools that the model is told to call for it. */
  readonly lookups: ToolSet | undefined;
  /** Their arguments that take a key's parts, where those can be told. */
  readonly lookupArgs: readonly string[] | undefined;
  /** What must have happened for an entry to be known. */
  readonly supply: Pick<Prerequisite, "tool" | "scope" | "until"> | undefined;

  constructor(definition: Definition) {
    this.name = definition.name;
    this.definition = definition;
  }

  /** What it is, for the prompt. */
  abstract describe(): string;

  /** The entry's value, or `UNKNOWN`. It throws if the value could not be worked out. */
  abstract find(key: Key, now: number, view: MemoryView, writer?: Writer): unknown;

  /** Why a rule that needs these entries refuses. */
  objection(_lacks: readonly Lack[], _view: MemoryView): Objection {
    return { reason: "Its rule could not be checked.", remedy: "tell-user" };
  }

  /** Told once what the policy reads of its values. */
  keep(_paths: readonly Path[]): void {}

  /** Told of each rule that may read it, with the places where it does. */
  addReader?(rule: ReadingRule, mentions: readonly Omit<Mention, "path">[]): void;

  /** Takes in a message of the user's. */
  hear?(text: string, memory: Memory): void;
}

/** The key that a value in brackets stands for. A list is one key of several parts. */
export function keyOf(value: unknown): Key | undefined {
  if (typeof value === "string") return { text: value, parts: [value] };
  const parts = (Array.isArray(value) ? value : [value]).map((part) =>
    typeof part === "bigint" ? Number(part) : part,
  );
  if (parts.length === 0 || !parts.every(isKeyPart)) return undefined;
  return { text: parts.length === 1 ? String(parts[0]) : JSON.stringify(parts.map(String)), parts };
}

function isKeyPart(value: unknown): boolean {
  if (typeof value === "number") return Math.abs(value) <= Number.MAX_SAFE_INTEGER;
  return typeof value === "string" || typeof value === "boolean";
}
