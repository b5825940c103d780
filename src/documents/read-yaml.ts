import {
  Composer,
  type CST,
  type Document,
  isAlias,
  isMap,
  isNode,
  isScalar,
  isSeq,
  Lexer,
  LineCounter,
  Parser,
  visit,
} from "yaml";
import type { z } from "zod";
import { errorMessage } from "../json.ts";
import { ShapeChecker } from "./check-shape.ts";
import { withoutJsonComments } from "./json-comments.ts";
import { InputError, type Locate, type Path, type Place, type Problem } from "./problems.ts";

export const MAX_DOCUMENT_LENGTH = 1_000_000;
const MAX_DEPTH = 32;
const MAX_ALIASES = 10_000;

export interface YamlDocument {
  readonly value: unknown;
  readonly locate: Locate;
}

/** Reads YAML or JSON, keeping where each value stands. Throws an `InputError`. */
export function readYaml(text: string, file?: string): YamlDocument {
  const named = file === undefined ? {} : { file };
  const refuse = (message: string, place: Place = named): InputError =>
    new InputError([{ ...place, path: [], message }]);
  if (text.length > MAX_DOCUMENT_LENGTH)
    throw refuse(`This is longer than the limit of ${MAX_DOCUMENT_LENGTH} characters.`);

  const lineCounter = new LineCounter();
  const placeOf = (offset = 0): Place => {
    const { line, col } = lineCounter.linePos(offset);
    return { ...named, line, column: col };
  };
  // YAML counts a lone carriage return as a line end, and the library does not.
  const tokens = parseShallow(withoutJsonComments(text.replace(/\r(?!\n)/g, "\n")), lineCounter, (offset) =>
    refuse(TOO_DEEP, placeOf(offset)),
  );
  // The library's own check for repeated keys takes quadratic time.
  const [first, second] = new Composer({ merge: true, uniqueKeys: false }).compose(tokens, true, text.length);
  const document = first as Document;
  if (second) throw refuse("A second YAML document starts here. Keep one to a file.", placeOf(second.range[0]));
  const syntax = [...document.errors, ...document.warnings];
  for (const { pattern, message, parses } of PASTING_FAULTS) {
    const found = parses || syntax.length > 0 ? pattern.exec(text) : null;
    if (found) throw refuse(message, placeOf(found.index + found[0].length - 1));
  }
  // After its first syntax error, each token of a line is one.
  const lines = new Set<number | undefined>();
  const firsts = syntax.filter(({ pos }) => lines.size < lines.add(placeOf(pos[0]).line).size);
  const problems: Problem[] = firsts.map(({ pos, code, message }) => ({
    ...placeOf(pos[0]),
    path: [],
    message: `${message.split("\n")[0]}.${SYNTAX_HINTS[code] ?? ""}`,
  }));
  if (problems.length === 0) problems.push(...structureProblems(document, placeOf));
  if (problems.length > 0) throw new InputError(problems);
  try {
    const value: unknown = document.toJS({ maxAliasCount: MAX_ALIASES });
    return { value, locate: (path, key) => placeOf(offsetOf(document, path, key)) };
  } catch (error) {
    throw refuse(errorMessage(error));
  }
}

/** Reads a file's text and checks its shape. Throws an `InputError` with every problem. */
export function readDocument<Schema extends z.ZodType>(schema: Schema, text: string, file?: string): z.output<Schema> {
  const { value, locate } = readYaml(text, file);
  const checker = new ShapeChecker(locate);
  const checked = checker.check(schema, value);
  if (checker.problems.length > 0) throw new InputError(checker.problems);
  return checked as z.output<Schema>;
}

const TOO_DEEP = `This is nested deeper than the limit of ${MAX_DEPTH} levels.`;
const COMMENT = "A comment in YAML starts with #. This kind is read only in a file that is otherwise valid JSON.";
const QUOTE_IT = " If this is an expression or a glob, put it in quotes.";
/** What copying from a page or a chat leaves behind. One that `parses` gives YAML that means something else. */
const PASTING_FAULTS = [
  { pattern: /^\uFEFF?`(?=``)/m, message: "Remove the Markdown fence (```) around this file.", parses: false },
  {
    pattern: /^ *(?:- ?)?(?:[\w-]+: ?)?\u00a0/m,
    message: "This is a no-break space. Replace each with a plain space.",
    parses: true,
  },
  { pattern: /^ *\t(?=[ \t]*\S)/m, message: "This line is indented with a tab. Indent with spaces.", parses: false },
  {
    pattern: /^\uFEFF?\{.*\}\s*\n\{/,
    message: "This is JSON Lines: a second value starts here. Expected one JSON or YAML document.",
    parses: false,
  },
  { pattern: /^ *\/(?=[/*] )/m, message: COMMENT, parses: false },
];
const SYNTAX_HINTS: Partial<Record<string, string>> = {
  TAG_RESOLVE_FAILED: ` YAML reads a leading ! as a tag.${QUOTE_IT}`,
  BAD_ALIAS: QUOTE_IT,
  BLOCK_AS_IMPLICIT_KEY: ` Check the indentation.${QUOTE_IT}`,
};

/** Stops at the first token that is nested too deeply, without reading the rest. */
function* parseShallow(text: string, lines: LineCounter, tooDeep: (offset: number) => Error): Generator<CST.Token> {
  const parser = new Parser(lines.addNewLine);
  lines.addNewLine(0);
  for (const lexeme of new Lexer().lex(text)) {
    yield* parser.next(lexeme);
    // The stack also holds the document and the current scalar.
    if (parser.stack.length > MAX_DEPTH + 2) throw tooDeep(parser.offset);
  }
  yield* parser.end();
}

function structureProblems(document: Document, placeOf: (offset?: number) => Place): Problem[] {
  const problems: Problem[] = [];
  const report = (node: unknown, message: string): void => {
    problems.push({ ...placeOf(isNode(node) ? node.range?.[0] : 0), path: [], message });
  };
  const anchors = new Set<string>();
  visit(document, (_, node) => {
    if (isAlias(node)) {
      if (!anchors.has(node.source))
        report(node, `YAML reads *${node.source} as an alias, and it has no anchor.${QUOTE_IT}`);
    } else if (isNode(node) && node.anchor) anchors.add(node.anchor);
    // `allow: ! context.banned` would otherwise lose its `!` without a word.
    if (isScalar(node) && node.tag === "!") report(node, `YAML reads a leading ! as a tag.${QUOTE_IT}`);
    const seen = new Set<string>();
    for (const { key } of isMap(node) ? node.items : []) {
      const name = String(key);
      if (isScalar(key) && key.type === "PLAIN" && /^\/[/*] /.test(name)) report(key, COMMENT);
      if (seen.has(name)) report(key, `The key "${name}" stands twice in this map.`);
      seen.add(name);
    }
  });
  return problems;
}

/** The offset of the deepest node on the path that exists. */
function offsetOf(document: Document, path: Path, atKey = false): number | undefined {
  let node: unknown = document.contents;
  let key: unknown;
  for (const step of path) {
    const parent = isAlias(node) ? node.resolve(document) : node;
    const pair = isMap(parent) ? parent.items.find((item) => String(item.key) === String(step)) : undefined;
    const child = pair ? (pair.value ?? pair.key) : isSeq(parent) ? parent.items[Number(step)] : undefined;
    if (!child) return startOf(key) ?? startOf(node);
    [node, key] = [child, pair?.key];
  }
  return (atKey ? startOf(key) : undefined) ?? startOf(node);
}

function startOf(node: unknown): number | undefined {
  return isNode(node) ? node.range?.[0] : undefined;
}
