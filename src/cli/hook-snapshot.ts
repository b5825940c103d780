// The script of which Node makes a startup snapshot, for hook.sh. It is bundled by itself.
import { startupSnapshot } from "node:v8";
import { readEvent } from "../hosts/claude/hook-event.ts";
import { HookGuard } from "../hosts/claude/hook-guard.ts";
import { readText } from "../node/read-text.ts";
import { parsePolicy } from "../policy/parse-policy.ts";
import { memoryStore } from "../state/memory-store.ts";
import { runHook } from "./hook-run.ts";
import type { HookFlags } from "./host-flags.ts";

/** Any code but 0 and 2 makes hook.sh go on without the snapshot. */
const OUTDATED = 3;

const { args, flags, program }: { args: string[]; flags: HookFlags; program: string } = JSON.parse(
  process.argv.at(-1) as string,
);
const text = readText(flags.policy);
const policy = parsePolicy(text, { file: flags.policy });

/** A snapshot keeps the code that has run in compiled form. */
async function warmUp(): Promise<void> {
  const { unenforced, otherTools } = flags;
  const options = { store: memoryStore(), unenforced, otherTools };
  const guard = new HookGuard(policy, options, { label: undefined, projectOf: ({ cwd }) => cwd });
  const fields = { tool_name: "Bash", tool_input: { command: "git status" }, tool_use_id: "1", prompt: "" };
  for (const hook_event_name of ["UserPromptSubmit", "PreToolUse", "PostToolUse", "PostToolBatch", "Stop"])
    await guard.handle(readEvent({ hook_event_name, session_id: "warm-up", cwd: "/", ...fields }));
}

function isCurrent(): boolean {
  try {
    const isSameCommand = JSON.stringify(process.argv.slice(-args.length)) === JSON.stringify(args);
    return isSameCommand && readText(flags.policy) === text;
  } catch {
    return false;
  }
}

void warmUp();
startupSnapshot.setDeserializeMainFunction(() => {
  if (!isCurrent()) process.exit(OUTDATED);
  void runHook(flags, { program, importPolicy: async () => policy });
});
