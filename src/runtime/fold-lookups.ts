import { digest } from "../digest.ts";
import { mendedText } from "../engine/mended-text.ts";
import { MENDING_LIMITS } from "../engine/mending-limits.ts";
import type { Args } from "../expressions/expression.ts";
import type { Advice, Lookup } from "./mender.ts";

// A framework runs toolrail's lookups as a step like any other, so that the application's own handling applies to
// them. They stay in its history. Each request then leaves that step out, and gives its results inside the refusal.

const LOOKUP_ID = /^toolrail_(\w{8})_\w{12}$/;

export interface LookupCall {
  readonly id: string;
  readonly tool: string;
  readonly args: Args;
}

/** Its id names the refused call, so that any later request can be folded from the history alone. */
export function withLookupId({ tool, args, refused }: Lookup): LookupCall {
  return { id: `toolrail_${tagOf(refused.ref ?? "", refused.tool)}_${crypto.randomUUID().slice(-12)}`, tool, args };
}

export function isLookupId(id: string | undefined): boolean {
  return id !== undefined && LOOKUP_ID.test(id);
}

function tagOf(id: string, tool: string): string {
  return digest(`${tool} ${id}`).replace(/\W/g, "_").slice(0, 8);
}

/** A call in a history, with its result as the model would be sent it. */
export interface AnsweredCall<Media> extends LookupCall {
  readonly text: string;
  /** The parts of the result that are not text. */
  readonly media: readonly Media[];
  readonly isError: boolean;
}

export interface Folded<Call, Media> {
  /** The ids of the calls to leave out, with their results. */
  readonly leftOut: ReadonlySet<string>;
  /** The new result of each mended refusal. */
  readonly mended: ReadonlyMap<Call, { readonly text: string; readonly media: readonly Media[] }>;
  /** With `keepsNames`, the lookups to put back straight after each refused call, as if they had been made with it. */
  readonly beside: ReadonlyMap<Call, readonly Call[]>;
}

/**
 * `advice` is for the latest step's refusals. Once the model has responded to them, they show only the results.
 * `keepsNames`: the application may still edit the request, and must find each result under its tool's name to redact it.
 */
export function foldLookups<Call extends AnsweredCall<unknown>>(
  calls: readonly Call[],
  advice: readonly Advice[],
  keepsNames = false,
): Folded<Call, Call["media"][number]> {
  const lookupsOf = new Map<Call, Call[]>();
  for (const [index, call] of calls.entries()) {
    const tag = LOOKUP_ID.exec(call.id)?.[1];
    const refusal = tag && calls.slice(0, index).findLast(({ id, tool }) => tagOf(id, tool) === tag);
    // Where trimming has taken the refusal, the lookup stands as it is.
    if (refusal) lookupsOf.set(refusal, [...(lookupsOf.get(refusal) ?? []), call]);
  }
  const adviceOf = new Map<Call, Advice>();
  for (const each of advice) {
    const { ref = "", tool } = each.refused;
    const refusal = calls.findLast((call) => call.id === ref && call.tool === tool && !adviceOf.has(call));
    if (refusal && (lookupsOf.has(refusal) || each.replacesRefusal)) adviceOf.set(refusal, each);
  }
  const mended = [...new Set([...lookupsOf.keys(), ...adviceOf.keys()])].map((refusal) => {
    const latest = adviceOf.get(refusal);
    // What counts as evidence is shown, even if the application's mapping has made it longer.
    const isShown = ({ tool, text }: Call): boolean =>
      text.length <= MENDING_LIMITS.characters || (latest !== undefined && !latest.oversized.includes(tool));
    const lookups = keepsNames ? [] : (lookupsOf.get(refusal) ?? []);
    const shown = lookups.map((call) => ({ ...call, text: isShown(call) ? call.text : undefined }));
    const media = lookups.filter(isShown).flatMap((call) => call.media);
    return [refusal, { text: mendedText(refusal.tool, shown, latest?.text), media }] as const;
  });
  const leftOut = new Set([...lookupsOf.values()].flat().map(({ id }) => id));
  return { leftOut, mended: new Map(mended), beside: keepsNames ? lookupsOf : new Map() };
}

/** For a history whose calls and results are parts of one type: the parts that take the place of each that changes. */
export function replacedParts<Call extends { readonly call: Part; readonly result: Part }, Media, Part>(
  { mended, beside }: Folded<Call, Media>,
  rewrite: (refusal: Call, text: string, media: readonly Media[]) => Part,
): Map<Part, Part[]> {
  const replaced = new Map<Part, Part[]>();
  for (const [refusal, { text, media }] of mended) {
    const lookups = beside.get(refusal) ?? [];
    replaced.set(refusal.call, [refusal.call, ...lookups.map(({ call }) => call)]);
    replaced.set(refusal.result, [rewrite(refusal, text, media), ...lookups.map(({ result }) => result)]);
  }
  return replaced;
}
