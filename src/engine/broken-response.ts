import type { TurnCall } from "../turn-call.ts";
import { builtIn, type Finding } from "./decision.ts";
import type { RuleIndex } from "./rule-index.ts";
import { writtenCalls } from "./written-call.ts";

export interface AnswerOptions {
  /** The response hit the token limit. */
  readonly truncated?: boolean | undefined;
  /** It holds a tool call that did not parse. */
  readonly malformed?: boolean | undefined;
  /** The provider stopped it: by a content filter, as a refusal, or for recitation. */
  readonly stopped?: boolean | undefined;
}

/** Why a response is no answer at all. */
export interface Broken extends Finding {
  /** Set if it was meant as a call: how to make that. */
  readonly redo?: string;
}

/** What the conversation has done, of which an answer may be telling. */
interface Past {
  /** This turn's. */
  readonly calls: readonly TurnCall[];
  readonly hasEarlierTurns: boolean;
}

const ONLY_THE_CALL = "Reply with only the tool call.";
const UNLESS_MADE =
  "If it is wanted and was not made in an earlier turn, make it as a real tool call. Otherwise write your answer again without it.";
const MALFORMED: Broken = {
  ...builtIn("finish.malformed", { reason: "It held a tool call that could not be read." }),
  redo: `Make that call again with valid JSON arguments. ${ONLY_THE_CALL}`,
};
const STOPPED = builtIn("finish.stopped", { reason: "The model's provider stopped it before it was complete." });
const CUT_OFF = builtIn("finish.truncated", { reason: "It was cut off by the token limit. Write a shorter one." });
const EMPTY = builtIn("finish.empty", { reason: "It had no text." });

export function findBroken(ruleIndex: RuleIndex, text: string, options: AnswerOptions, past: Past): Broken | undefined {
  if (options.malformed) return MALFORMED;
  if (options.truncated) return CUT_OFF;
  if (options.stopped) return STOPPED;
  return findWrittenCall(ruleIndex, text, past) ?? (text.trim() === "" ? EMPTY : undefined);
}

/** Where the agent's tools are not all known, markup counts whatever it names, and plain JSON only if a rule covers it. */
function findWrittenCall(ruleIndex: RuleIndex, text: string, { calls, hasEarlierTurns }: Past): Broken | undefined {
  const written = writtenCalls(text).filter(({ tool, form }) => {
    const { isKnown, rules } = ruleIndex.forTool(tool);
    return isKnown && (form === "markup" || rules.length > 0 || ruleIndex.tools?.includes(tool));
  });
  const writes = written.filter(({ tool }) => !ruleIndex.policy.readOnly?.has(tool));
  const hasRun = (tool: string): boolean =>
    calls.some((call) => call.tool === tool && (call.status === "succeeded" || call.status === "unknown"));
  // It may only be telling what it did. Told to make the call, it would pay twice.
  const repeated = writes.find(({ tool }) => hasRun(tool))?.tool;
  if (repeated !== undefined) {
    const reason = `It held a call of ${repeated} written as text. ${repeated} has already run in this turn, so do not repeat that call, and leave it out of your answer.`;
    return builtIn("finish.malformed", { reason });
  }
  if (!written[0]) return undefined;
  const reason = `It held a call of ${written[0].tool} written as text, which did not run.`;
  // The calls of earlier turns are not kept, so only the model can tell.
  const redo = hasEarlierTurns && writes.length > 0 ? UNLESS_MADE : `Make it as a real tool call. ${ONLY_THE_CALL}`;
  return { ...builtIn("finish.malformed", { reason }), redo };
}
