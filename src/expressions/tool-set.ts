import type { Args, Expression, Fault, Variables } from "./expression.ts";

export function isGlob(pattern: string): boolean {
  return pattern.includes("*");
}

/** Takes the pieces between the stars from left to right, so it never backtracks. */
export function matchesGlob(glob: string, name: string): boolean {
  const [head = "", ...pieces] = glob.split("*");
  const tail = pieces.pop();
  if (tail === undefined) return glob === name;
  if (!name.startsWith(head)) return false;
  let from = head.length;
  for (const piece of pieces) {
    const at = name.indexOf(piece, from);
    if (at < 0) return false;
    from = at + piece.length;
  }
  return name.length - from >= tail.length && name.endsWith(tail);
}

/** Some calls of a tool, under a name of the policy's. */
export interface NamedCall {
  readonly name: string;
  readonly tools: ToolSet;
  readonly when: Expression | undefined;
  /** The arguments of one such call. */
  readonly example: Args | undefined;
}

export type NamedCalls = ReadonlyMap<string, NamedCall>;

const NO_CALLS: NamedCalls = new Map();

/** Names, globs and named calls, meaning any one of them. */
export class ToolSet {
  /** As written. */
  readonly patterns: readonly string[];
  /** The same, with each named call's own tools in its place. */
  readonly toolPatterns: readonly string[];
  /** The named calls among the patterns. */
  readonly calls: readonly NamedCall[];
  /** All of the policy's. */
  readonly namedCalls: NamedCalls;
  private readonly names: ReadonlySet<string>;
  private readonly globs: readonly string[];
  private readonly thinkTool: string | undefined;
  /** Plans and refusals list the members at every step, which would scan all the agent's tools each time. */
  private readonly listed = new WeakMap<readonly string[], readonly string[]>();

  constructor(patterns: readonly string[], thinkTool?: string, namedCalls: NamedCalls = NO_CALLS) {
    this.patterns = patterns;
    this.toolPatterns = patterns.flatMap((pattern) => namedCalls.get(pattern)?.tools.patterns ?? pattern);
    this.calls = patterns.flatMap((pattern) => namedCalls.get(pattern) ?? []);
    this.namedCalls = namedCalls;
    this.names = new Set(patterns.filter((pattern) => !isGlob(pattern) && !namedCalls.has(pattern)));
    this.globs = patterns.filter(isGlob);
    this.thinkTool = thinkTool;
  }

  /** Whether some calls of the tool may be meant. */
  has(tool: string): boolean {
    return this.hasOutright(tool) || this.calls.some(({ tools }) => tools.has(tool));
  }

  /** Whether it has the tool by its name or a glob, and not only through a named call. */
  hasOutright(tool: string): boolean {
    return this.names.has(tool) || (tool !== this.thinkTool && this.globs.some((glob) => matchesGlob(glob, tool)));
  }

  /**
   * Whether a call of a tool that it has is one of those meant. A fault counts as a match for what covers or prohibits,
   * and as none for what permits.
   */
  covers(call: Variables & { readonly tool: string }): boolean | Fault {
    if (this.calls.length === 0 || this.hasOutright(call.tool)) return true;
    let found: false | Fault = false;
    for (const { tools, when } of this.calls) {
      const holds = tools.has(call.tool) && (when?.test(call) ?? true);
      if (holds === true) return true;
      found ||= holds;
    }
    return found;
  }

  /** The named call, among those with a `when`, through which it covers a call. */
  nameFor(call: Variables & { readonly tool: string }): string | undefined {
    if (this.calls.length === 0 || this.hasOutright(call.tool)) return undefined;
    return this.calls.find(({ tools, when }) => when && tools.has(call.tool) && when.test(call) !== false)?.name;
  }

  /** JSON that changes whenever its meaning does, to name what is stored under it. */
  terms(): unknown[] {
    return this.patterns.map((pattern) => {
      const call = this.namedCalls.get(pattern);
      return call ? [pattern, call.tools.patterns, call.when?.fingerprint] : pattern;
    });
  }

  /** Its tools in the order written. Without the agent's tools, a glob stands for itself. */
  list(tools?: readonly string[]): readonly string[] {
    if (!tools) return [...new Set(this.toolPatterns)];
    let members = this.listed.get(tools);
    if (!members) {
      const expand = (pattern: string): string[] =>
        isGlob(pattern) ? tools.filter((tool) => tool !== this.thinkTool && matchesGlob(pattern, tool)) : [pattern];
      members = [...new Set(this.toolPatterns.flatMap(expand))];
      this.listed.set(tools, members);
    }
    return members;
  }
}
