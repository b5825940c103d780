import { normalizePath } from "./normalize-path.ts";

const WINDOWS_ROOT = /^(?:[a-z]:|\\\\)/i;
const ABSOLUTE = /^(?:\/|[a-z]:)/i;
/** A home directory or a URL, which one tool expands and another takes for a name. */
const EXPANDED = /^(?:~[\w.-]*(?:$|[/\\])|[a-z][a-z\d+.-]+:\/)/i;

/** Whether `path`, resolved against `root`, is `root` or lies below it. Only the text is read, never the disk. */
export function inside(path: string, root: string): boolean {
  if (root === "" || EXPANDED.test(root)) throw new Error("inside() takes a directory's path as its root");
  if (EXPANDED.test(path) || path.includes("\0")) throw new Error("inside() can't tell where this path leads");
  const slashed = (text: string): string => text.replaceAll("\\", "/");
  if (WINDOWS_ROOT.test(root)) return liesIn(slashed(path).toLowerCase(), slashed(root).toLowerCase());
  // Elsewhere a backslash is a letter of a name to the system, and a separator to some tools.
  const lettered = (text: string): string => text.replaceAll("\\", "\0");
  const found = liesIn(slashed(path), slashed(root));
  if (found !== liesIn(lettered(path), lettered(root)))
    throw new Error("inside() can't tell where a path with these backslashes leads");
  return found;
}

function liesIn(path: string, root: string): boolean {
  const base = partsOf(root);
  const resolved = partsOf(ABSOLUTE.test(path) ? path : `${root}/${path}`);
  if (ABSOLUTE.test(path) && !ABSOLUTE.test(root)) return false;
  return base.every((part, index) => part === resolved[index]) && resolved[base.length] !== "..";
}

/** An absolute path's first part is empty. */
function partsOf(path: string): string[] {
  const normal = normalizePath(path);
  return normal === "." ? [] : normal.replace(/\/$/, "").split("/");
}
