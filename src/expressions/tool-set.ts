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

/** Names and globs, meaning any one of them. */
export class ToolSet {
  readonly patterns: readonly string[];
  private readonly names: ReadonlySet<string>;
  private readonly globs: readonly string[];
  private readonly thinkTool: string | undefined;
  /** Plans and refusals list the members at every step, which would scan all the agent's tools each time. */
  private readonly listed = new WeakMap<readonly string[], readonly string[]>();

  constructor(patterns: readonly string[], thinkTool?: string) {
    this.patterns = patterns;
    this.names = new Set(patterns.filter((pattern) => !isGlob(pattern)));
    this.globs = patterns.filter(isGlob);
    this.thinkTool = thinkTool;
  }

  has(tool: string): boolean {
    return this.names.has(tool) || (tool !== this.thinkTool && this.globs.some((glob) => matchesGlob(glob, tool)));
  }

  /** Its members in the order written. Without the agent's tools, a glob stands for itself. */
  list(tools?: readonly string[]): readonly string[] {
    if (!tools) return [...new Set(this.patterns)];
    let members = this.listed.get(tools);
    if (!members) {
      const expand = (pattern: string): string[] =>
        isGlob(pattern) ? tools.filter((tool) => tool !== this.thinkTool && matchesGlob(pattern, tool)) : [pattern];
      members = [...new Set(this.patterns.flatMap(expand))];
      this.listed.set(tools, members);
    }
    return members;
  }
}
