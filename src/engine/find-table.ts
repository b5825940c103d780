// Markdown libraries take quadratic time or overflow the stack on some text, and a model's answer can be any text.
// So this reads just enough of GitHub's block structure, a line at a time.

/** A block quote, or a list item with the indentation of its content. */
type Container = ">" | number;

type Block =
  | { readonly type: "none" }
  | { readonly type: "paragraph"; readonly lastLine: string }
  | { readonly type: "table"; readonly hasRow: boolean }
  | { readonly type: "verbatim"; readonly closing: RegExp };

const NONE: Block = { type: "none" };
const MAX_NESTING = 16;
const QUOTE = /^ {0,3}> ?/;
const LIST_ITEM = /^ {0,3}(?:[-+*]|\d{1,9}[.)])(?: {1,4}(?! )| |$)/;
const FENCE = /^(?:`{3,}(?!`)(?=[^`]*$)|~{3,})/;
const HEADING_OR_RULE = /^(?:#{1,6}(?: |$)|(?:-[- ]*|=+|\*[* ]{2,}|_[_ ]{2,})$)/;

/**
 * What follows the last Markdown table with at least one row, or undefined if there is none. A table in a quote or
 * a list counts; one in code or an HTML comment does not. A row needs a `|` and a cell that is not blank.
 */
export function textAfterTable(text: string): string | undefined {
  let containers: Container[] = [];
  let block = NONE;
  let after: string[] | undefined;
  for (const written of text.replace(/^\uFEFF/, "").split(/\r\n?|\n/)) {
    const { depth, rest } = continueContainers(written.replaceAll("\t", "    ").trimEnd(), containers);
    const continues = depth === containers.length;
    const { opened, line } = block.type === "verbatim" && continues ? { opened: [], line: rest } : open(rest, depth);
    if (!continues || opened.length > 0) {
      containers = [...containers.slice(0, depth), ...opened];
      block = NONE;
    }
    block = nextBlock(block, line);
    if (block.type === "table" && block.hasRow) after = [];
    else if (line !== "") after?.push(line);
  }
  return after?.join("\n");
}

/** How many of the open containers this line stays in, and the line without their prefixes. */
function continueContainers(line: string, containers: readonly Container[]): { depth: number; rest: string } {
  let rest = line;
  for (const [depth, container] of containers.entries()) {
    const width = container === ">" ? QUOTE.exec(rest)?.[0].length : container;
    if (width === undefined || (container !== ">" && rest.slice(0, width).trim() !== "")) return { depth, rest };
    rest = rest.slice(width);
  }
  return { depth: containers.length, rest };
}

function open(text: string, depth: number): { opened: Container[]; line: string } {
  const opened: Container[] = [];
  let line = text;
  while (depth + opened.length < MAX_NESTING && !HEADING_OR_RULE.test(line)) {
    const prefix = (QUOTE.exec(line) ?? LIST_ITEM.exec(line))?.[0];
    if (prefix === undefined) break;
    opened.push(prefix.includes(">") ? ">" : prefix.length);
    line = line.slice(prefix.length);
  }
  return { opened, line };
}

function nextBlock(block: Block, line: string): Block {
  if (block.type === "verbatim") return block.closing.test(line) ? NONE : block;
  if (line === "" || line.startsWith("    ")) return NONE;
  const content = line.trimStart();
  const fence = FENCE.exec(content)?.[0];
  if (fence) return { type: "verbatim", closing: new RegExp(`^ {0,3}${fence[0]}{${fence.length},}$`) };
  if (content.startsWith("<!--")) return content.includes("-->") ? NONE : { type: "verbatim", closing: /-->/ };
  if (HEADING_OR_RULE.test(content)) return NONE;
  if (content.includes("|")) {
    if (block.type === "table") return { type: "table", hasRow: block.hasRow || /[^| ]/.test(content) };
    if (block.type === "paragraph" && underlines(content, block.lastLine)) return { type: "table", hasRow: false };
  }
  return { type: "paragraph", lastLine: content };
}

function underlines(line: string, header: string): boolean {
  const cells = cellsOf(line);
  return cells.every((cell) => /^:?-+:?$/.test(cell.trim())) && cells.length === cellsOf(header).length;
}

function cellsOf(line: string): string[] {
  return line
    .replace(/\\./g, "x")
    .replace(/^\||\|$/g, "")
    .split("|");
}
