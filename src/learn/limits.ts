import { type Candidate, idOf, MAX_RISK } from "./candidate.ts";
import { writesOf } from "./prerequisites.ts";
import type { ToolUse } from "./survey.ts";

/** Past this, a tool is called as often as the work takes, and no count says anything. */
const MAX_USUAL_CALLS = 10;

/** For each write: once for its key, once at all, or else twice as often as any conversation needed. */
export function limits(tools: ReadonlyMap<string, ToolUse>): Candidate[] {
  return writesOf(tools).flatMap(([tool, use]) => {
    const head = { purpose: `limit ${tool}`, tools: [tool], maxRisk: MAX_RISK.final };
    const keys = [...use.keys]
      .flatMap(([name, key]) => (key.conversations === use.conversations && !key.isList ? name : []))
      .sort();
    // A user with two orders is likely, even if the recordings have none. So a write with keys is only limited by all of them.
    const once: Candidate =
      keys.length > 0
        ? {
            ...head,
            id: idOf(tool, "once"),
            about: `It was called once for each ${keys.join(" and ")}.`,
            written: { limit: { max: 1, per: keys.length === 1 ? keys[0] : keys } },
          }
        : { ...head, id: idOf(tool, "once"), about: "It was called once in a conversation.", written: { limit: 1 } };
    const most = Math.max(...use.counts.keys());
    if (most === 1 || most > MAX_USUAL_CALLS) return [once];
    const about = `No conversation called it more than ${most} times. This allows twice that.`;
    return [once, { ...head, id: idOf(tool, "count"), about, written: { limit: 2 * most }, unless: head.purpose }];
  });
}
