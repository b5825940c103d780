import { homedir } from "node:os";
import { basename, join, resolve, sep } from "node:path";
import type { Args } from "../../expressions/expression.ts";
import { matchesGlob } from "../../expressions/tool-set.ts";
import { pathSpeller } from "./path-speller.ts";
import { userSettings } from "./settings.ts";
import { isMcpTool } from "./tools.ts";

export interface ProtectedPaths {
  /** The agent may read these files and folders, and not change them. */
  readonly readable: readonly string[];
  /** These hold `context`, so it may not read them either. */
  readonly hidden: readonly string[];
}

const READING_TOOLS = new Set(["Read", "Grep", "Glob"]);
const WRITING_TOOLS = new Set(["Write", "Edit", "MultiEdit", "NotebookEdit"]);
/** Any project's settings, since the agent may change to another folder or worktree. */
const SETTINGS = /[\\/]\.claude([\\/]settings(\.local)?\.json)?$/;
const READING_COMMAND = /^(cat|cd|diff|grep|head|ls|stat|tail|wc|git (add|blame|commit|diff|log|show|status))( |$)/;
/** These take a folder away with all that is in it. */
const REMOVING_COMMAND = /^[({ ]*((sudo|git|command) +)?(\S*\/)?(rm|mv|rmdir|chmod|chown) /;

/** Keeps the agent's own tools away from what enforces the policy. It reads what a call says, and is no sandbox. */
export class ProtectedFiles {
  readonly #paths: ProtectedPaths;

  constructor(paths: ProtectedPaths) {
    this.#paths = paths;
  }

  /** The refusal for a call that would reach one of them. */
  refusal(tool: string, args: Args, cwd: string, project: string): string | undefined {
    const found = this.#find(tool, args, cwd, project);
    if (found === undefined) return undefined;
    return `${tool} was not run. ${found} is part of what enforces the rules here, and only the user may touch it. Do not look for another way. If it needs a change, tell the user.`;
  }

  #find(tool: string, args: Args, cwd: string, project: string): string | undefined {
    const { command } = args;
    const inCommand = typeof command === "string" ? this.#inCommand(command, cwd, project) : undefined;
    const onlyReads = READING_TOOLS.has(tool);
    if (inCommand !== undefined || !(onlyReads || WRITING_TOOLS.has(tool) || isMcpTool(tool))) return inCommand;
    const values = isMcpTool(tool) ? Object.values(args).flat() : [args.file_path, args.notebook_path, args.path];
    const spellings = pathSpeller();
    const guarded = this.#guarded(onlyReads, project).flatMap((path) => spellings(path, project));
    return values
      .filter((value): value is string => typeof value === "string" && value !== "")
      .find((value) => spellings(expand(value, project), cwd).some((path) => isAmong(path, guarded, onlyReads)));
  }

  /** Splits at every sign that a shell or a script would, so that a path inside `python -c "..."` is found too. */
  #inCommand(line: string, cwd: string, project: string): string | undefined {
    if (/\btoolrail\S*\s+hook\b/.test(line)) return "The command `toolrail hook`";
    const plain = expand(line, project).replace(/\d?>\s*(&\d|\/dev\/null)/g, "");
    const commands = plain.split(/[;&|\n]+/).flatMap((text) => text.trim() || []);
    const onlyReads = !/[>`(]|--output/.test(plain) && commands.every((text) => READING_COMMAND.test(text));
    const spellings = pathSpeller();
    const guarded = this.#guarded(onlyReads, project).flatMap((path) => spellings(path, project));
    const isChain = !/[;(\n]|\|\|/.test(plain);
    let folders = [cwd];
    for (const text of commands) {
      const words = wordsOf(text);
      const removes = REMOVING_COMMAND.test(text);
      const target = words.slice(0, 2).includes("mv") ? words.at(-1) : undefined;
      const quoted = [...text.matchAll(/"([^"]+)"|'([^']+)'/g)].map(([, double, single]) => double ?? single ?? "");
      for (const word of new Set([...words, ...quoted, ...wordsOf(text.replace(/["'\\]/g, ""))])) {
        const paths = folders.flatMap((folder) => spellings(word, folder));
        if (paths.some((path) => isAmong(path, guarded, onlyReads))) return word;
        if (removes && word !== target && paths.some((path) => guarded.some((file) => holds(path, file)))) return word;
      }
      if (words[0] !== "cd") continue;
      // Only in a chain of && is it certain that what follows runs in the new folder.
      folders = [...(isChain ? [] : [cwd]), resolve(folders.at(-1) ?? cwd, words[1] ?? homedir())];
    }
    return undefined;
  }

  #guarded(onlyReads: boolean, project: string): readonly string[] {
    const { readable, hidden } = this.#paths;
    const settings = [userSettings(), join(project, ".claude", "settings.json")];
    return onlyReads ? hidden : [...hidden, ...readable, ...settings];
  }
}

function wordsOf(text: string): string[] {
  return text.split(/[\s"'`<>(){}[\],=]+/).filter(Boolean);
}

function expand(text: string, project: string): string {
  const values: Record<string, string | undefined> = { ...process.env, HOME: homedir(), CLAUDE_PROJECT_DIR: project };
  return text
    .replace(/(?<=^|[\s=>])~(?=\/|\s|$)/g, homedir)
    .replace(
      /\$\{?(HOME|CLAUDE_PROJECT_DIR|CLAUDE_CONFIG_DIR|XDG_STATE_HOME)\b\}?/g,
      (all, name) => values[name] ?? all,
    )
    .replace(/\$\{?PWD\b\}?/g, ".");
}

function isAmong(path: string, guarded: readonly string[], onlyReads: boolean): boolean {
  if (!onlyReads && SETTINGS.test(path)) return true;
  // A bare `*` is too common, in patterns and in scripts, to stand for every file unless a command removes it.
  const isPattern = basename(path).includes("*") && basename(path) !== "*";
  return guarded.some(
    (file) => file === path || path.startsWith(file + sep) || (isPattern && !onlyReads && matchesPath(path, file)),
  );
}

/** Whether a path, which may have `*` in it, is a file or one of the folders above it. */
function holds(path: string, file: string): boolean {
  const depth = path.split(sep).filter(Boolean).length;
  return depth > 0 && matchesPath(path, file.split(sep, depth + Number(file.startsWith(sep))).join(sep));
}

function matchesPath(pattern: string, file: string): boolean {
  const [globs, names] = [pattern.split(sep), file.split(sep)];
  return globs.length === names.length && globs.every((glob, index) => matchesGlob(glob, names[index] ?? ""));
}
