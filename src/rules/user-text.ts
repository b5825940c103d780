import { isDiscarded, momentOfMessage } from "./discarded.ts";
import { type Memory, table } from "./memory.ts";

/** Of the user's messages, the latest are kept, up to this many characters. */
export const MAX_USER_TEXT = 50_000;
const MAX_MESSAGES = 1000;

type Message = readonly [moment: number, text: string];

/** In lower case, oldest first. They rewind with the messages. */
const messages = table<readonly Message[]>("user-text", "permits");

const WORD = /[\p{L}\p{N}\p{M}_]/u;
/** Scripts that set no space between a word and an id. */
const UNSPACED = /[\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}\p{sc=Hangul}\p{sc=Thai}ー]/u;
/** What joins the parts of an address, an id, a path or a number, so that each is no value of its own. */
const JOINED_BEFORE = /[\p{L}\p{N}_](?:[-._@+/\\~%&?'’:]*[-._@+/\\~%&?'’])$|\p{N}[,:]$/u;
const JOINED_AFTER = /^[-._@+/\\~%&?][-._@+/\\~%&?:]*[\p{L}\p{N}]|^:\/\/|^[/\\]\*/u;
/** What makes another path or number of a value that it stands before, though no word does: `./build`, `.env`, `-5`. */
const PREFIXED = /^(?:[/\\~].|\.[\p{L}\p{N}./\\]|-\p{N})/u;
const REACH = 8;

export function keepUserText(text: string, memory: Memory): void {
  // A message that is too long is cut between words, so that no part of one passes for a whole.
  const kept = text.length > MAX_USER_TEXT ? text.slice(0, text.slice(0, MAX_USER_TEXT).search(/\s\S*$/) + 1) : text;
  const all: Message[] = [...standing(memory), [momentOfMessage(memory), fold(kept)]];
  let size = all.reduce((sum, [, { length }]) => sum + length, 0);
  while (size > MAX_USER_TEXT || all.length > MAX_MESSAGES) size -= (all.shift() as Message)[1].length;
  memory.set(messages, "", all);
}

/** Whether a message of the user's holds the value as a whole, whatever the letter case. */
export function userSaid(value: string, memory: Memory): boolean {
  const wanted = fold(value);
  return wanted.trim() !== "" && standing(memory).some(([, message]) => holdsWhole(message, wanted));
}

function standing(memory: Memory): Message[] {
  return (memory.get(messages, "") ?? []).filter(([moment]) => !isDiscarded(memory, moment));
}

function holdsWhole(message: string, value: string): boolean {
  for (let at = message.indexOf(value); at >= 0; at = message.indexOf(value, at + 1)) {
    const end = at + value.length;
    const [before, after] = [message.slice(Math.max(0, at - REACH), at), message.slice(end, end + REACH)];
    const isJoinedBefore =
      touches([...before].at(-1)) ||
      (at > 0 && PREFIXED.test(message.slice(at - 1, at + 1))) ||
      (JOINED_BEFORE.test(before) && !isListed(before, value));
    const isJoinedAfter =
      touches([...after][0]) ||
      JOINED_AFTER.test(after) ||
      /\p{N}[,:]\p{N}$/u.test(value.slice(-1) + after.slice(0, 2));
    if (!isJoinedBefore && !isJoinedAfter) return true;
  }
  return false;
}

function touches(neighbour = ""): boolean {
  return WORD.test(neighbour) && !UNSPACED.test(neighbour);
}

/** A comma or a colon joins digits only. */
function isListed(before: string, value: string): boolean {
  return /[,:]$/.test(before) && !/^\p{N}/u.test(value);
}

/** A sign that only looks like a capital, as the Kelvin sign does, stays itself. */
function fold(text: string): string {
  return text.replace(/[A-Z]+|\P{ASCII}/gu, (found) => {
    const lower = found.toLowerCase();
    return lower.toUpperCase() === found ? lower : found;
  });
}
