import { type ContextPath, covers } from "../../expressions/context-reads.ts";
import type { CompiledPolicy, Part } from "../../policy/policy.ts";
import type { Recording } from "../../traces/recording.ts";

/** What a recording can lack, with the words for a rule that needs it. The first that applies is given. */
const REASONS = {
  approval: "approvals are not in the recording",
  selector: "the selector's picks are not in the recording",
  annotations: "the tools' annotations are not in the recording",
  loaders: "it reads a loaded fact, which only a decision log of such a policy holds",
  messages: "the user's messages are not in the recording",
  turns: "its host does not see turns",
  answers: "no answer was recorded",
  history: "the log starts in mid-conversation. Join its files, oldest first",
  content: "the spans hold no arguments or results. Turn on content capture",
  context: "it reads context, and none was given",
  durations: "it needs timestamps, and the recording has none",
  clock: "it reads now, and the recording has no timestamps. Pass --now",
};

export type Gap = keyof typeof REASONS;
export const NO_ANSWERS: string = REASONS.answers;

export function gapsOf({ events, log, lacksContent }: Recording, hasContext: boolean, hasNow: boolean): Gap[] {
  if (log) {
    const gaps: Gap[] = log.turnless ? ["turns", "answers"] : [];
    if (!log.entries.some(({ type }) => type === "message")) gaps.push("messages");
    const judged = log.entries.filter((entry) => entry.type === "call" || entry.type === "answer");
    if (judged.length > 0 && !judged.some(({ line }) => line.loaded)) gaps.push("loaders");
    return log.startsMidway ? [...gaps, "history"] : gaps;
  }
  const gaps: Gap[] = ["approval", "selector", "annotations", "loaders"];
  if (!events.some((event) => event.type === "user" && event.text !== "")) gaps.push("messages");
  if (lacksContent) gaps.push("answers", "content");
  if (!hasContext) gaps.push("context");
  if (!events.some((event) => event.type === "step" && event.at === undefined)) return gaps;
  return hasNow ? [...gaps, "durations"] : [...gaps, "durations", "clock"];
}

/** The parts of a policy that a recording with these gaps can't show, each with the reason. */
export function blindSpots(policy: CompiledPolicy, gaps: readonly Gap[]): Map<string, string> {
  return new Map(
    policy.parts.flatMap((part) => {
      const gap = gaps.find((candidate) => needs(policy, part, candidate, gaps));
      return gap ? [[part.id, REASONS[gap]] as const] : [];
    }),
  );
}

/** The parts of a policy that read a path of `context` which a log left out, each with the reason. */
export function unloggedContext(policy: CompiledPolicy, known: readonly ContextPath[]): Map<string, string> {
  return new Map(
    policy.mentions.flatMap(({ path: [section, name], expression }) => {
      const paths = expression?.source === undefined ? [] : expression.contextPaths;
      const missing = paths.find((path) => !known.some((other) => covers(other, path)));
      const id = section === "rules" ? String(name) : `${section}.${name}`;
      if (!missing || !policy.parts.some((part) => part.id === id)) return [];
      return [[id, `the log does not hold ${["context", ...missing].join(".")}. Pass it with --context`] as const];
    }),
  );
}

function needs(policy: CompiledPolicy, { id, needs }: Part, gap: Gap, gaps: readonly Gap[]): boolean {
  const rule = policy.rules.find((rule) => rule.id === id);
  if (gap === "history") return rule?.readsHistory ?? id === "finish.claims";
  if (gap === "durations") return rule?.needs.includes("clock") ?? false;
  if (gap === "content") return rule?.readsContent || readsContent(policy, id);
  // These judge calls as well as answers, wherever turns can be told: a terminal call is held to what is owed.
  const isOwed = rule?.demands.debt || id === "finish.requires" || id === "finish.terminal";
  const judgesCalls = rule?.demands.precedence || (isOwed && policy.finish.terminal !== undefined);
  if (gap === "answers" && !gaps.includes("turns") && judgesCalls) return false;
  return needs.includes(gap);
}

function readsContent({ mentions }: CompiledPolicy, id: string): boolean {
  if (id === "think.incomplete") return true;
  return mentions.some(({ path, argumentNames, expression }) => {
    if (path[0] !== "rules" || path[1] !== id) return false;
    return (
      argumentNames?.length || (["args", "prior", "text", "result"] as const).some((name) => expression?.mayRead(name))
    );
  });
}
