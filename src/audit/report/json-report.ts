import { outputText } from "../../json.ts";
import { ScratchFile } from "../../traces/scratch-file.ts";
import type { AuditedConversation } from "../findings.ts";
import type { Tally } from "../tally.ts";
import { addEntries, type Entries, totalsOf } from "./entries.ts";
import type { Report } from "./report.ts";

const LISTS = ["violations", "refusals", "changes"] as const;

/** An `AuditReport` as JSON, with one entry a line. */
export class JsonReport implements Report {
  readonly #lists = { violations: new ScratchFile(), refusals: new ScratchFile(), changes: new ScratchFile() };

  add(conversation: AuditedConversation): void {
    if (conversation.findings.length === 0) return;
    const entries: Entries = { violations: [], refusals: [], changes: [] };
    addEntries(conversation, entries);
    for (const name of LISTS) {
      const list = this.#lists[name];
      for (const entry of entries[name]) list.append(`${list.size > 0 ? "," : ""}\n    ${outputText(entry)}`);
    }
  }

  *render(tally: Tally): Iterable<string | Uint8Array> {
    yield JSON.stringify(totalsOf(tally), null, 2).slice(0, -"\n}".length);
    for (const name of LISTS) {
      const list = this.#lists[name];
      if (name !== "violations" && !tally.log && list.size === 0) continue;
      const end = list.size > 0 ? "\n  ]" : "]";
      yield `,\n  "${name}": [`;
      yield* list.drain();
      yield end;
    }
    yield "\n}\n";
  }
}
