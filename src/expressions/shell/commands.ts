import type { SyntaxNode } from "unbash";
import { shellParser } from "./parser.ts";
import { inputOf, unreadable, type Word, wordOf } from "./words.ts";
import { innerOf, UNKNOWN_WORDS } from "./wrappers.ts";

const MAX_LENGTH = 100_000;
/** Of substitutions, wrappers and scripts in one another. Each level may read its text again. */
const MAX_DEPTH = 16;
/** Where a path is only another spelling of a program's name. */
const INSTALLED = /^\/|(?:^|\/)(?:s|\.)?bin\/+[^/]+$/;
const HIDES_STATUS: Partial<Record<SyntaxNode["type"], string>> = {
  Negation: "!",
  TestCommand: "[[",
  ArithmeticCommand: "((",
  If: "if",
  While: "while",
  For: "for",
  ArithmeticFor: "for",
  Select: "select",
  Case: "case",
  Function: "function",
  Coproc: "coproc",
};

/** Several rules usually ask about one line. */
let latest: { readonly line: string; readonly found: string[][] } | undefined;

/** Every simple command of a shell line, as its words. Throws where the text does not show what would run. */
export function commands(line: string): string[][] {
  if (line.length > MAX_LENGTH) throw unreadable(`it is longer than ${MAX_LENGTH} characters`);
  if (latest?.line !== line) latest = { line, found: new LineReader().read(line) };
  return latest.found;
}

class LineReader {
  readonly #found: string[][] = [];
  /** Syntax that is no command, and after which a line's success says nothing of its command's. */
  #hidesStatus: string | undefined;

  read(line: string): string[][] {
    this.#script({ text: line, isLiteral: true }, 0);
    // So `npm test &` does not pass for `npm test`.
    return this.#hidesStatus && this.#found.length === 1 ? [...this.#found, [this.#hidesStatus]] : this.#found;
  }

  #script({ text, isLiteral }: Word, depth: number): void {
    if (!isLiteral) throw unreadable("it runs text that is not literal");
    if (text.includes("\0")) throw unreadable("it holds a NUL character");
    this.#visit(shellParser().parse(text), depth);
  }

  #visit(node: SyntaxNode, depth: number): void {
    checkParsed(node);
    checkDepth(depth);
    this.#hidesStatus ??= syntaxHidingStatus(node);
    if (node.type === "Command" && node.name)
      this.#command([node.name, ...node.args].map(wordOf), inputOf(node.redirects), depth);
    shellParser().forEachChild(node, (child) => this.#visit(child, depth + Number(child.type === "Script")));
  }

  #command([name, ...args]: readonly Word[], input: Word | undefined, depth: number): void {
    if (!name) return;
    checkDepth(depth);
    if (!name.isLiteral || name.text.startsWith("-")) throw unreadable("a command's name is not literal");
    const program = name.text.slice(name.text.lastIndexOf("/") + 1);
    const rest = args.filter((word) => word !== UNKNOWN_WORDS).map(({ text }) => text);
    this.#found.push([name.text, ...rest]);
    if (INSTALLED.test(name.text)) this.#found.push([program, ...rest]);
    for (const inner of innerOf(program, args, input)) {
      if ("script" in inner) this.#script(inner.script, depth + 1);
      // What xargs runs does not get its input.
      else this.#command(inner.command, program === "xargs" ? undefined : input, depth + 1);
    }
  }
}

function syntaxHidingStatus(node: SyntaxNode): string | undefined {
  if (node.type === "Statement") return node.background ? "&" : undefined;
  if (node.type === "Command") return node.name ? undefined : "=";
  return HIDES_STATUS[node.type];
}

function checkDepth(depth: number): void {
  if (depth > MAX_DEPTH) throw unreadable(`it is nested more than ${MAX_DEPTH} deep`);
}

/** The parser is tolerant: it skips what it can't read, and notes that on the node. */
function checkParsed(node: SyntaxNode): void {
  const error = node.type === "Script" ? node.errors?.[0] : undefined;
  if (error) throw unreadable(`it does not parse (${error.message.slice(0, 100)})`);
  if (node.type === "Unknown" || ("script" in node && node.script === undefined)) throw unreadable("it does not parse");
}
