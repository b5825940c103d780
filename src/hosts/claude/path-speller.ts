import { lstatSync, readlinkSync } from "node:fs";
import { basename, dirname, join, resolve } from "node:path";

const MAX_PATH = 4096;
const MAX_LINKS = 40;

/**
 * Gives a path as written and as its links lead, in lower case, since many disks ignore case. Unlike `realpath`, it
 * also finds the place of a file that is yet to be written. It remembers folders, so make one for each call.
 */
export function pathSpeller(): (path: string, cwd: string) => string[] {
  const known = new Map<string, string>();
  function follow(path: string, linksLeft: number): string {
    const found = dirname(path) === path ? path : known.get(path);
    if (found !== undefined) return found;
    const folder = follow(dirname(path), linksLeft);
    const place = join(folder, basename(path));
    const link = linksLeft > 0 ? linkAt(place) : undefined;
    const real = link === undefined ? place : follow(resolve(folder, link), linksLeft - 1);
    known.set(path, real);
    return real;
  }
  return (path, cwd) => {
    if (path.length > MAX_PATH) return [];
    const written = resolve(cwd, path);
    return [...new Set([written, follow(written, MAX_LINKS)])].map((spelling) => spelling.toLowerCase());
  };
}

function linkAt(path: string): string | undefined {
  try {
    return lstatSync(path, { throwIfNoEntry: false })?.isSymbolicLink() ? readlinkSync(path) : undefined;
  } catch {
    // Most words of a command are no path at all.
    return undefined;
  }
}
