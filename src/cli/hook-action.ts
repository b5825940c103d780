import { Console } from "node:console";
import { existsSync, realpathSync } from "node:fs";
import { dirname, isAbsolute, join, relative, resolve, sep } from "node:path";
import { UsageError } from "../errors.ts";
import { installHooks, uninstallHooks } from "../hosts/claude/settings.ts";
import { importLoaders } from "../node/import-loaders.ts";
import { importPolicy } from "../node/import-policy.ts";
import { printable } from "../printable.ts";
import { openGuard, runHook } from "./hook-run.ts";
import type { HookFlags } from "./host-flags.ts";
import { openStore } from "./open-store.ts";
import { saveSnapshot } from "./save-snapshot.ts";

export async function runHookCommand(flags: HookFlags): Promise<void> {
  const main = realpathSync(process.argv[1] as string);
  const sources = { program: dirname(dirname(main)), importPolicy, importLoaders, openStore };
  const settings = flags.settings ?? join(".claude", "settings.json");
  if (flags.uninstall) {
    const message = uninstallHooks(settings) ? "Took toolrail's hooks out of" : "There are no hooks of toolrail's in";
    console.log(printable(`${message} ${settings}.`));
  } else if (flags.install) {
    const command = commandLine(flags, main, settings);
    await (await openGuard(flags, sources)).close();
    for (const earlier of installHooks(settings, command)) console.log(printable(`This replaces: ${earlier}`));
    console.log(
      printable(`Claude Code will enforce ${flags.policy} from its next start. The hooks are in ${settings}.`),
    );
  } else {
    if (flags.settings !== undefined) throw new UsageError("--settings goes with --install or --uninstall.");
    // What a policy's functions log must not reach Claude Code.
    Object.assign(console, new Console(process.stderr));
    process.stdout.write = process.stderr.write.bind(process.stderr);
    const event = await runHook(flags, sources);
    // A prompt has no other hooks of toolrail's beside it, and comes seldom enough for a failure to cost little.
    const snapshot = process.env.TOOLRAIL_HOOK_SNAPSHOT;
    if (snapshot && event === "UserPromptSubmit") saveSnapshot(snapshot, flags, sources.program);
  }
}

/** The command for a shell in any folder. A project's settings name its own files so that they work in any clone. */
function commandLine(flags: HookFlags, main: string, settings: string): string {
  const { policy, context, facts, store, log, mode, unenforced, otherTools, protect } = flags;
  if (context?.trimStart().startsWith("{"))
    throw new UsageError("With --install, give --context a file: Claude Code shows a hook's command to the model.");
  if (store?.includes("://") && /:[^/@]*@|password=/i.test(store.replace("://", "")))
    throw new UsageError("Claude Code shows a hook's command to the model. Give the password in PGPASSWORD.");
  if (main.split(sep).includes("_npx"))
    throw new UsageError("This copy of toolrail is in npx's cache, and may vanish. Install it in the project first.");
  const isProjects = dirname(resolve(settings)) === resolve(".claude");
  const path = (file: string): string => {
    const inner = relative(".", file);
    const isInside = isProjects && !inner.startsWith("..") && !isAbsolute(inner);
    const slash = /[\\/]$/.test(file) ? "/" : "";
    return (
      (isInside
        ? `"$CLAUDE_PROJECT_DIR"/${quote(inner.replaceAll(sep, "/"))}`
        : quote(resolve(file).replaceAll(sep, "/"))) + slash
    );
  };
  // With pnpm the real path holds the version, and the link does not.
  const linked = "node_modules/toolrail/dist/cli/hook.sh";
  const script = join(dirname(main), "hook.sh");
  const values = {
    policy: path(policy),
    context: context && path(context),
    facts: facts && path(facts),
    store: store && (store.includes("://") ? quote(store) : path(store)),
    log: log && path(log),
    mode,
    unenforced: unenforced && quote(unenforced.join()),
    "other-tools": otherTools && quote(otherTools.join()),
  };
  return [
    `sh ${path(existsSync(linked) && realpathSync(linked) === script ? linked : script)}`,
    ...Object.entries(values).flatMap(([name, value]) => (value ? `--${name} ${value}` : [])),
    ...(protect === false ? ["--no-protect"] : []),
  ].join(" ");
}

function quote(word: string): string {
  return /^[\w@%+=:,./-]+$/.test(word) ? word : `'${word.replaceAll("'", "'\\''")}'`;
}
