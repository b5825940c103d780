import { digest } from "../digest.ts";
import { isRecord } from "../json.ts";

type Path = readonly string[];
/** `true` keeps all that lies below. */
type Tree = true | Map<string, Tree>;

/** The parts of a JSON value that expressions read. */
export class KeptPaths {
  private tree: Tree = new Map();

  get isWhole(): boolean {
    return this.tree === true;
  }

  add(paths: readonly Path[]): void {
    for (const path of paths) this.tree = withPath(this.tree, path);
  }

  /** The JSON of those parts, or nothing if JSON would change one, as it does a number past its range. */
  textOf(value: unknown): string | undefined {
    try {
      const picked = pick(value, this.tree);
      const text = JSON.stringify(picked);
      // Such a number becomes null. Checking each value is several times slower than writing it.
      return text?.includes("null") ? JSON.stringify(picked, refuseInfinite) : text;
    } catch {
      return undefined;
    }
  }
}

/** Names a set of paths: what was kept for others may lack a field, and would answer `has()` wrongly. */
export function nameOfPaths(paths: readonly Path[]): string {
  return digest([...new Set(paths.map((path) => JSON.stringify(path)))].sort().join()).slice(0, 8);
}

/** What follows `prefix` in the paths that pass through it. One that stops short of it reads all. */
export function pathsBelow(paths: readonly Path[], prefix: Path): Path[] {
  return paths
    .filter((path) => prefix.every((name, index) => index >= path.length || path[index] === name))
    .map((path) => path.slice(prefix.length));
}

function withPath(tree: Tree, [name, ...rest]: Path): Tree {
  // Assigning that name would not make a field.
  if (tree === true || name === undefined || name === "__proto__") return true;
  return tree.set(name, withPath(tree.get(name) ?? new Map(), rest));
}

function pick(value: unknown, tree: Tree): unknown {
  if (tree === true || !isRecord(value)) return value;
  const fields: Record<string, unknown> = {};
  for (const [name, below] of tree) if (Object.hasOwn(value, name)) fields[name] = pick(value[name], below);
  return fields;
}

function refuseInfinite(_: string, item: unknown): unknown {
  if (typeof item === "number" && !Number.isFinite(item)) throw new RangeError();
  return item;
}
