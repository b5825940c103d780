import type { Objection } from "./call.ts";
import { lookedLikeError } from "./doubted.ts";
import type { Miss } from "./evidence-index.ts";

/** The reason for a lack of evidence, with what became of the lookup that should have given it. */
export function afterMiss(reason: string, miss: Miss | undefined): Objection {
  if (!miss) return { reason };
  const { tool, why, error, keys } = miss;
  if (why === "lost") return { reason };
  if (why === "omitted") {
    const omitted = keys.length > 0 ? ` The last result of ${tool} did not give that.` : "";
    return { reason: reason + omitted, ...(error !== undefined && { error }) };
  }
  const ending = {
    apparent: lookedLikeError(tool),
    failed: `The last call of ${tool} failed.`,
    unknown: `The last call of ${tool} did not succeed.`,
  }[why];
  return { reason: `${reason} ${ending}`, remedy: "refresh" };
}
