export interface ToolEffect {
  readonly effect: "read" | "write" | "unknown";
  /** Its annotations say so. Otherwise it is a guess from its name. */
  readonly isStated: boolean;
}

const wordSet = (words: string): ReadonlySet<string> => new Set(words.split(/\s+/));

const READS = wordSet(`get list read search find fetch lookup look query describe show view check count inspect
  retrieve browse calculate compute estimate preview compare validate grep glob ls stat think`);
/** In a name with no verb, or one such as `refund_status`, a last word of these marks a lookup. */
const READ_ENDINGS = wordSet("status details detail info history balance tree diff summary");
const CREATES = wordSet("create write add insert new register save put upload set make upsert store mkdir");
const CHANGES = wordSet(`update modify edit change patch replace rename move copy delete remove drop destroy purge clear
  reset cancel close reopen archive restore revoke grant assign unassign approve reject send reply forward publish submit
  invite notify pay withdraw buy sell enroll enrol subscribe unsubscribe reserve reschedule merge push execute exec
  start stop restart kill terminate enable disable activate deactivate suspend resume lock unlock install uninstall
  apply mark toggle append attach escalate freeze bash shell`);
/** Verbs that are as often the thing looked up: `refund_order`, but `refund_status`. */
const VERBS_OR_NOUNS = wordSet(`refund order transfer book post issue comment charge deposit exchange return schedule
  email deploy release commit run purchase trade ship block share fork checkout`);
const CONJUNCTIONS = wordSet("and or then");

/** The words of a name in any case style, such as `getHTTPStatus` or `shop.get-order`. */
export function wordsOf(name: string): string[] {
  return (name.match(/\p{Lu}+(?!\p{Ll})|\p{Lu}?\p{Ll}+|\p{Lo}+|\d+/gu) ?? []).map((word) => word.toLowerCase());
}

/** Whether a tool changes anything. It is for advice to a person, and never decides a call. */
export function toolEffect(name: string, annotations: Readonly<Record<string, unknown>> = {}): ToolEffect {
  const { readOnlyHint, destructiveHint } = annotations;
  if (readOnlyHint === false || (destructiveHint === true && readOnlyHint !== true)) {
    return { effect: "write", isStated: true };
  }
  if (readOnlyHint === true) return { effect: "read", isStated: true };
  // An MCP server's name may stand before the tool's own.
  return { effect: effectOfWords(wordsOf(name.split("__").at(-1) ?? "")), isStated: false };
}

function effectOfWords(words: readonly string[]): ToolEffect["effect"] {
  const surelyWrites = (word: string): boolean => CREATES.has(word) || CHANGES.has(word);
  const mayWrite = (word: string): boolean => surelyWrites(word) || VERBS_OR_NOUNS.has(word);
  const [first = "", second = ""] = words;
  if (first === "check" && ["in", "out"].includes(second)) return "write";
  if (words.some((word, index) => surelyWrites(word) && CONJUNCTIONS.has(words[index - 1] ?? ""))) return "write";
  const verb = words.find((word) => READS.has(word) || surelyWrites(word));
  if (verb) return READS.has(verb) ? "read" : "write";
  if (READ_ENDINGS.has(words.at(-1) ?? "")) return "read";
  return words.some(mayWrite) ? "write" : "unknown";
}

/** Whether what the tool acts on may not exist before it. */
export function mayCreate(name: string): boolean {
  return wordsOf(name).some((word) => CREATES.has(word));
}

/** What a name is about: its words in the singular, without its verb. */
export function subjectsOf(name: string): string[] {
  const isVerb = (word: string): boolean => READS.has(word) || CREATES.has(word) || CHANGES.has(word);
  return wordsOf(name)
    .filter((word) => !isVerb(word))
    .map((word) => word.replace(/(?<=[^s])s$/, ""));
}
