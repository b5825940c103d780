import type { AuditedConversation, PlacedRecording } from "../audit/findings.ts";
import { Auditor } from "../audit/replay/auditor.ts";
import { compilePolicy } from "../policy/compile-policy.ts";
import { type Candidate, riskOf } from "./candidate.ts";

const MAX_EXAMPLES = 3;
/** Well under the most that a policy may have. */
const RULES_A_PASS = 2000;

/** A candidate with what the engine made of it. Only conversations that call its tools, and can show it, count. */
export interface Tried extends Candidate {
  conversations: number;
  calls: number;
  brokenConversations: number;
  brokenCalls: number;
  readonly examples: { readonly file: string; readonly conversation: number; readonly call: number }[];
}

/** Audits the recordings under the candidates, so that each figure is the one that `toolrail audit` would give. */
export function tryCandidates(candidates: readonly Candidate[], recordings: () => Iterable<PlacedRecording>): Tried[] {
  const tried = candidates.map(
    (candidate): Tried => ({
      ...candidate,
      conversations: 0,
      calls: 0,
      brokenConversations: 0,
      brokenCalls: 0,
      examples: [],
    }),
  );
  for (let start = 0; start < tried.length; start += RULES_A_PASS) {
    const byId = new Map(tried.slice(start, start + RULES_A_PASS).map((each, index) => [`r${index}`, each]));
    const rules = Object.fromEntries([...byId].map(([id, { tools, written }]) => [id, { tools, ...written }]));
    const auditor = new Auditor(compilePolicy({ version: 1, rules }), {}, (conversation) => count(conversation, byId));
    for (const recording of recordings()) auditor.add(recording);
  }
  return tried;
}

function count({ file, index, calls, findings, skipped }: AuditedConversation, byId: ReadonlyMap<string, Tried>): void {
  const byTool = new Map<string, number>();
  for (const { tool } of calls.keys()) byTool.set(tool, (byTool.get(tool) ?? 0) + 1);
  for (const [id, tried] of byId) {
    const covered = tried.tools.reduce((sum, tool) => sum + (byTool.get(tool) ?? 0), 0);
    if (covered === 0 || skipped.has(id)) continue;
    const broken = findings.flatMap(({ call, broken }) =>
      call && broken.some(({ rule }) => rule === id) ? (calls.get(call)?.number ?? []) : [],
    );
    tried.conversations++;
    tried.calls += covered;
    tried.brokenCalls += broken.length;
    if (broken[0] === undefined) continue;
    tried.brokenConversations++;
    if (tried.examples.length < MAX_EXAMPLES) tried.examples.push({ file, conversation: index, call: broken[0] });
  }
}

/** For each purpose, the candidate that held best, if it is likely to hold on new traffic. */
export function chooseRules(tried: readonly Tried[]): Tried[] {
  const chosen = new Map<string, Tried>();
  for (const candidate of tried) {
    const { purpose, brokenConversations, conversations, maxRisk, unless } = candidate;
    const rival = chosen.get(purpose);
    if (riskOf(brokenConversations, conversations) > maxRisk || (unless !== undefined && chosen.has(unless))) continue;
    if (!rival || brokenConversations < rival.brokenConversations) chosen.set(purpose, candidate);
  }
  return [...chosen.values()];
}
