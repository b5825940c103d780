import type { AuditedConversation } from "../findings.ts";
import type { Tally } from "../tally.ts";

/** One form of output. Totals come first in each, so the details wait on disk until the audit is over. */
export interface Report {
  add(conversation: AuditedConversation): void;
  /** The output in pieces. It can be read once. */
  render(tally: Tally): Iterable<string | Uint8Array>;
}
