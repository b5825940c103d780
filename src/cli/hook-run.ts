import { fstatSync, readFileSync, writeFileSync } from "node:fs";
import { relative, resolve } from "node:path";
import { digest } from "../digest.ts";
import { UsageError } from "../errors.ts";
import { blocked, type EventName, isCallEvent, readEvent } from "../hosts/claude/hook-event.ts";
import { HookGuard } from "../hosts/claude/hook-guard.ts";
import { errorMessage } from "../json.ts";
import { decisionLog } from "../observe/decision-log.ts";
import type { Policy } from "../policy/policy.ts";
import { printable } from "../printable.ts";
import type { FactLoaders } from "../rules/loaded-values.ts";
import type { DurableStore } from "../stores/durable-store.ts";
import type { HookFlags } from "./host-flags.ts";
import { readContext } from "./read-context.ts";

/** Passed in, since a snapshot can hold nothing that loads modules or drivers. */
export interface HookSources {
  /** The folder of toolrail's own code. */
  readonly program: string;
  importPolicy(file: string): Promise<Policy>;
  importLoaders?(file: string): Promise<FactLoaders>;
  openStore?(location: string): Promise<DurableStore>;
}

/** The one exit code that Claude Code always takes as a refusal. */
const BLOCK = 2;
/** Short of the time after which the installed hooks are killed, so that there is a reason to show. */
const TIME_LIMIT_MS = 25_000;

/** Answers the event on standard input, and gives its name. Whatever goes wrong blocks what the event stands before. */
export async function runHook(flags: HookFlags, sources: HookSources): Promise<EventName | undefined> {
  let name: EventName | undefined;
  const answerFile = Number(process.env.TOOLRAIL_HOOK_OUTPUT ?? 1);
  const failAtExit = (): never => fail("a module ended the process.");
  const fail = (error: unknown): never => {
    process.off("exit", failAtExit);
    const reason = printable(`toolrail could not check the rules: ${errorMessage(error)}`);
    // At other events that code means something else: at `Stop`, it would send the model back.
    const isGate = name === undefined || isCallEvent(name) || name === "UserPromptSubmit";
    writeFileSync(isGate ? 2 : answerFile, `${isGate ? reason : JSON.stringify(blocked(name, reason))}\n`);
    process.exit(isGate ? BLOCK : 0);
  };
  process.on("uncaughtException", fail);
  process.on("exit", failAtExit);
  // Claude Code shows nobody the standard error of a hook that succeeds.
  const warnings: unknown[] = [];
  console.warn = (warning: unknown) => warnings.push(warning);
  const timer = setTimeout(() => fail(`it had no answer after ${TIME_LIMIT_MS / 1000} seconds.`), TIME_LIMIT_MS);
  try {
    const event = readEvent(readInput());
    name = event.hook_event_name;
    const { guard, close } = await openGuard(flags, sources);
    const output = await guard.handle(event);
    await close();
    if (warnings.length > 0) output.systemMessage = [output.systemMessage ?? [], warnings].flat().join("\n");
    if (Object.keys(output).length > 0) writeFileSync(answerFile, `${JSON.stringify(output)}\n`);
  } catch (error) {
    fail(error);
  }
  clearTimeout(timer);
  process.off("exit", failAtExit);
  return name;
}

export async function openGuard(
  flags: HookFlags,
  { program, importPolicy, importLoaders, openStore }: HookSources,
): Promise<{ guard: HookGuard; close(): Promise<void> }> {
  const { mode, unenforced, otherTools, protect } = flags;
  const policy = await importPolicy(flags.policy);
  const context = flags.context === undefined ? undefined : readContext(flags.context);
  const facts = flags.facts === undefined ? undefined : await importLoaders?.(flags.facts);
  const onDecision = flags.log === undefined ? undefined : decisionLog(flags.log);
  const store = flags.store === undefined ? undefined : await openStore?.(flags.store);
  const files = [flags.context, flags.log, flags.store, flags.store && `${flags.store}-journal`];
  const guard = new HookGuard(
    policy,
    { context, facts, onDecision, store, mode, unenforced, otherTools, protect },
    {
      label: digest(nameOf(flags.policy)).slice(0, 8),
      projectOf: ({ cwd }) => process.env.CLAUDE_PROJECT_DIR || cwd,
      paths: {
        readable: [flags.policy, flags.facts ?? [], program].flat(),
        hidden: files.flatMap((file) => file ?? []),
      },
    },
  );
  return { guard, close: async () => store?.close() };
}

/** A session may be resumed in another worktree, or after the project has moved, and must find its limits there. */
function nameOf(policy: string): string {
  const project = process.env.CLAUDE_PROJECT_DIR;
  const inner = project && relative(project, policy);
  return inner && !inner.startsWith("..") ? inner : resolve(policy);
}

function readInput(): unknown {
  try {
    return JSON.parse(fstatSync(0).isCharacterDevice() ? "" : new TextDecoder().decode(readFileSync(0)));
  } catch (cause) {
    throw new UsageError(
      "Expected one hook event, as JSON, on standard input. To set Claude Code up to send them, add --install.",
      { cause },
    );
  }
}
