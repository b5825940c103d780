import { type Command, Option } from "commander";

/** The flags of every command that guards an agent. */
export interface HostFlags {
  readonly policy: string;
  readonly context?: string;
  readonly facts?: string;
  readonly store?: string;
  readonly log?: string;
  readonly mode?: "enforce" | "warn";
  readonly unenforced?: string[];
  readonly otherTools?: string[];
}

export interface McpFlags extends HostFlags {
  readonly conversation?: string;
  readonly perProcess?: boolean;
  readonly url?: string;
  readonly tokenEnv?: string;
  readonly headerEnv?: string[];
}

export interface HookFlags extends HostFlags {
  readonly protect?: boolean;
  readonly install?: boolean;
  readonly uninstall?: boolean;
  readonly settings?: string;
}

export const POLICY_FLAG = ["--policy <file>", "the policy: YAML, JSON, or a module that exports it"] as const;

export const CONTEXT_FLAG = [
  "--context <json|file>",
  "what rules see as `context`: a JSON object, or a JSON or YAML file",
] as const;

function addNames(list: string, earlier: string[] = []): string[] {
  return [...earlier, ...list.split(/[\s,]+/).filter(Boolean)];
}

/** Adds them, but for `--policy`, which not every use of a command needs. */
export function addHostFlags(command: Command, defaultStore: string): Command {
  return command
    .option(...CONTEXT_FLAG)
    .option("--facts <module>", "a module that exports `facts`: a function for each fact with `load: true`")
    .option("--store <place>", `a folder/, a SQLite file or a postgres:// URL (default: ${defaultStore})`)
    .option("--log <file>", "append every decision to this JSONL file")
    .addOption(
      new Option("--mode <mode>", "warn reports what it would refuse, and runs it").choices(["enforce", "warn"]),
    )
    .option("--unenforced <ids>", "rules that can't be enforced here, to go without (comma-separated)", addNames)
    .option("--other-tools <names>", "tools in the policy that toolrail can't see here (comma-separated)", addNames);
}
