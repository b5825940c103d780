import { type Attributes, trace } from "@opentelemetry/api";
import { outputText } from "../json.ts";
import type { DecisionEvent } from "./events.ts";
import { EventMasker } from "./mask-event.ts";

export interface OtelEventsOptions {
  /** Also record arguments, outputs, answers and refusal messages, which may hold personal data. Default: false. */
  readonly content?: boolean;
}

/** A listener for `onDecision` that adds each event to the active span, or to a span of its own where none is open. */
export function otelEvents({ content = false }: OtelEventsOptions = {}): (event: DecisionEvent) => void {
  const masker = new EventMasker();
  return (event) => {
    const name = `toolrail.${event.type}`;
    const all = {
      ...commonAttributes(event),
      ...ownAttributes(event),
      ...(content && contentAttributes(masker.mask(event))),
    };
    const attributes = Object.fromEntries(Object.entries(all).filter(([, value]) => value != null));
    const active = trace.getActiveSpan();
    if (active?.isRecording()) active.addEvent(name, attributes);
    else trace.getTracer("toolrail").startSpan(name).addEvent(name, attributes).end();
  };
}

function commonAttributes({ conversation, turn, policy, mode }: DecisionEvent): Attributes {
  return {
    "gen_ai.conversation.id": conversation,
    "toolrail.turn": turn,
    "toolrail.policy": policy,
    "toolrail.mode": mode,
  };
}

function ownAttributes(event: DecisionEvent): Attributes {
  switch (event.type) {
    case "call":
      return {
        ...callAttributes(event),
        "toolrail.verdict": event.verdict,
        "toolrail.rules": [...event.rules],
        "toolrail.warnings": [...event.warnings],
        "toolrail.approved": event.approved,
        "toolrail.mending": event.mending,
        "toolrail.duration_ms": event.durationMs,
      };
    case "result":
      return {
        ...callAttributes(event),
        "toolrail.outcome": event.outcome,
        "toolrail.looks_like_error": event.looksLikeError,
      };
    case "answer":
      return {
        "toolrail.status": event.status,
        "toolrail.rules": [...event.reasons],
        "toolrail.warnings": [...event.warnings],
      };
    case "end":
      return { "toolrail.status": event.status, "toolrail.rules": [...event.reasons], "gen_ai.tool.name": event.tool };
    case "select":
      return { "toolrail.picked": [...event.picked], "toolrail.error": event.error };
    case "error":
      return { "toolrail.error": event.message };
    case "turn":
    case "message":
      return {};
  }
}

function callAttributes({ tool, step, position, attempt }: DecisionEvent & { type: "call" | "result" }): Attributes {
  return {
    "gen_ai.tool.name": tool,
    "toolrail.step": step,
    "toolrail.position": position,
    "toolrail.attempt": attempt,
  };
}

function contentAttributes(event: DecisionEvent): Attributes {
  if (event.type === "call") {
    return { "gen_ai.tool.call.arguments": outputText(event.args), "toolrail.message": event.message || undefined };
  }
  if (event.type === "result") return { "gen_ai.tool.call.result": event.text };
  return event.type === "answer" ? { "toolrail.answer": event.text } : {};
}
