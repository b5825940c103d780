import type { Args } from "../expressions/expression.ts";
import { outputText, parseJsonOrText } from "../json.ts";
import type { PiiKind } from "../rules/detect-pii.ts";
import { maskPii } from "../rules/mask-pii.ts";
import type { DecisionEvent } from "./events.ts";

/** `masked` names the arguments of a call, or the `text` of an answer or a message, that are not as they were. */
type MaskedEvent = DecisionEvent & { readonly masked?: readonly string[] };
type EventOf<Type> = Extract<DecisionEvent, { type: Type }>;

/** A call that never returns must not be remembered for ever. */
const MAX_RUNNING = 10_000;

/** Masks what `noPii` matches, in the events of one listener. */
export class EventMasker {
  /** Calls that ran with personal data, as under `warn`. Their results may repeat it. */
  readonly #running = new Map<string, readonly PiiKind[]>();

  mask(whole: DecisionEvent): MaskedEvent {
    if (whole.type === "result") return this.#maskResult(whole);
    const { pii, piiInArgs, ...event } = whole;
    if (!pii) return event;
    if (event.type === "call") return this.#maskCall(event, pii, piiInArgs);
    if (event.type !== "answer" && event.type !== "message") return event;
    const text = mask(event.text, pii);
    return text === event.text ? event : { ...event, text, masked: ["text"] };
  }

  #maskCall(event: EventOf<"call">, kinds: readonly PiiKind[], inArgs: readonly PiiKind[] | undefined): MaskedEvent {
    // These quote keys and evidence, which may come from an earlier call.
    const { message, fix, reasons } = event;
    const words = reasons.length > 0 && mask({ message, fix, reasons }, kinds);
    if (!inArgs) return { ...event, ...words };
    const args = mask(event.args, inArgs);
    if (event.verdict === "allow") this.#running.set(keyOf(event), inArgs);
    if (this.#running.size > MAX_RUNNING) this.#running.delete(this.#running.keys().next().value as string);
    const loaded = event.loaded && { loaded: mask(event.loaded, inArgs) };
    return { ...event, ...words, ...loaded, args, masked: changedNames(event.args, args) };
  }

  #maskResult(event: EventOf<"result">): MaskedEvent {
    const kinds = this.#running.size > 0 ? this.#running.get(keyOf(event)) : undefined;
    if (!kinds) return event;
    if (event.outcome !== "unknown") this.#running.delete(keyOf(event));
    const [text, structured] = [event.text, event.structured].map((output) => output && maskOutput(output, kinds));
    return { ...event, text, structured };
  }
}

function mask<Value>(value: Value, kinds: readonly PiiKind[]): Value {
  return maskPii(value, kinds) as Value;
}

/** JSON stays JSON, also where a number is masked. */
function maskOutput(text: string, kinds: readonly PiiKind[]): string {
  return mask(text, kinds) === text ? text : mask(outputText(mask(parseJsonOrText(text), kinds)), kinds);
}

function changedNames(args: Args, masked: Args): string[] {
  return Object.keys(masked).filter((name) => outputText([args[name]]) !== outputText([masked[name]]));
}

function keyOf({ conversation, step, position, attempt }: EventOf<"call" | "result">): string {
  return JSON.stringify([conversation, step, position, attempt]);
}
