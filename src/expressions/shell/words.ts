import type { CommandArgument, Redirection, WordPart } from "unbash";

/** A word of a command, with its quotes and escapes undone. */
export interface Word {
  /** What the shell would expand stands as it was written. */
  readonly text: string;
  readonly isLiteral: boolean;
}

/** The line runs something that its text does not show. */
export function unreadable(why: string): Error {
  return new Error(`commands() can't tell what this line runs: ${why}`);
}

export function wordOf(node: CommandArgument): Word {
  if (node.type === "Word") return { text: node.value, isLiteral: node.parts?.every(isLiteral) ?? true };
  if (node.value.type !== "Word" || node.index) return { text: node.text, isLiteral: false };
  const value = wordOf(node.value);
  return { ...value, text: `${node.name}${node.append ? "+=" : "="}${value.text}` };
}

function isLiteral(part: WordPart): boolean {
  if (part.type === "DoubleQuoted") return part.parts.every(isLiteral);
  return part.type === "Literal" || part.type === "SingleQuoted" || part.type === "AnsiCQuoted";
}

/** A command's standard input, if the line spells it out. */
export function inputOf(redirects: readonly Redirection[]): Word | undefined {
  const last = redirects.findLast(({ operator, descriptor }) =>
    descriptor ? descriptor.type === "FileDescriptor" && descriptor.value === 0 : operator.startsWith("<"),
  );
  if (last?.type === "HereString") return last.target && wordOf(last.target);
  if (last?.type !== "HereDoc") return undefined;
  const { text } = last.body;
  return {
    text: last.operator === "<<-" ? text.replace(/^\t+/gm, "") : text,
    isLiteral: last.delimiter?.quoted === true || !/[$`\\]/.test(text),
  };
}
