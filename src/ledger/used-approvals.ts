import { digest } from "../digest.ts";
import { canonicalJson } from "../json.ts";
import { table } from "../rules/memory.ts";
import type { Transaction } from "../state/transactions.ts";
import type { ProposedCall } from "./admission.ts";

const used = table<true>("approved", "prohibits", "turn");

/** For a yes that a framework keeps under a call's id, and gives again when that id repeats. False if it is used up. */
export function useApproval({ memory }: Transaction, { ref, tool, args }: ProposedCall): boolean {
  const key = digest(canonicalJson([ref ?? "", tool, JSON.parse(args)]));
  if (memory.get(used, key)) return false;
  memory.set(used, key, true);
  return true;
}
