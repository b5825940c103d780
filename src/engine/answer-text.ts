import { parseJsonOrText } from "../json.ts";
import { blankQuoted } from "./quoted-text.ts";

const TAG = /<(\/?)think(?:ing)?>/gi;
/** A tag that is talked about: in quotation marks, or as a word of a sentence. */
const MENTION = /(?<=[`"'“‘])<[^>]+>[`"'”’]|(?<=[\p{L},] )<[^>]+>[ .,]/uy;

/**
 * A response's text without the reasoning that open models' servers leave in it: each `<think>` block, closed or not,
 * and all that stands before a first `</think>`, since a chat template may have opened it. Other text comes back as it is.
 */
export function answerText(text: string): string {
  const tags = [...text.matchAll(TAG)];
  // In a structured response, a tag is part of a string.
  if (tags.length === 0 || parseJsonOrText(text) !== text) return text;
  const unquoted = blankQuoted(text);
  const kept: string[] = [];
  /** Where the answer resumed; undefined within reasoning. */
  let from: number | undefined = 0;
  for (const { 0: tag, 1: slash, index } of tags) {
    if (from === undefined) {
      if (slash && text[index - 1] !== "`") from = index + tag.length;
      continue;
    }
    MENTION.lastIndex = index;
    if (unquoted[index] !== "<" || MENTION.test(text)) continue;
    if (!slash || from > 0) kept.push(text.slice(from, index));
    from = slash ? index + tag.length : undefined;
  }
  if (from === 0) return text;
  return (kept.join("") + (from === undefined ? "" : text.slice(from))).trim();
}
