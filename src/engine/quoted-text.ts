const FENCE = /^[ \t]*(`{3,}(?=[^`]*$)|~{3,})/;
const BLOCK_QUOTE = /^ {0,3}>/;
const CODE_SPAN = /(?<!`)(`{1,3})[^`]+\1/g;

/**
 * The text with what it quotes blanked out: fenced code, code spans and block quotes. Every other character keeps its
 * place. A fence that is never closed quotes nothing.
 */
export function blankQuoted(text: string): string {
  const lines = text.split("\n");
  let open: { readonly fence: string; readonly at: number } | undefined;
  for (const [at, line] of lines.entries()) {
    const fence = FENCE.exec(line)?.[1];
    if (!open && fence) open = { fence, at };
    else if (open && fence?.startsWith(open.fence) && line.trim() === fence) {
      for (let inside = open.at; inside <= at; inside++) lines[inside] = blank(lines[inside] ?? "");
      open = undefined;
    } else lines[at] = BLOCK_QUOTE.test(line) ? blank(line) : line.replace(CODE_SPAN, blank);
  }
  return lines.join("\n");
}

function blank(text: string): string {
  return "\0".repeat(text.length);
}
