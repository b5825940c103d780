import { existsSync, mkdirSync, writeFileSync } from "node:fs";
import { homedir } from "node:os";
import { dirname, join } from "node:path";
import { InputError } from "../../documents/problems.ts";
import { errorMessage, isRecord } from "../../json.ts";
import { readText } from "../../node/read-text.ts";
import { EVENT_NAMES, isCallEvent, objectsIn } from "./hook-event.ts";

type Fields = Record<string, unknown>;

interface Settings extends Fields {
  hooks?: Record<string, unknown[]>;
}

/** Shown while a hook runs. It also tells toolrail's hooks from the user's. */
const STATUS = "toolrail: checking the rules";
const TIMEOUT_SECONDS = 30;

/** Makes `command` the one toolrail hook of each event in a settings file, and keeps all else. Gives those it replaced. */
export function installHooks(file: string, command: string): string[] {
  checkHooksAreOn([join(dirname(file), "settings.local.json"), file, userSettings()]);
  const { settings, save } = readSettings(file);
  const earlier = objectsIn(settings.hooks?.Stop).flatMap((group) => objectsIn(group.hooks).filter(isOwn));
  const hooks = withoutOwn(settings.hooks ?? {});
  for (const event of EVENT_NAMES) {
    // `onFailure` covers a timeout too, but a release that does not know it would let a crash pass.
    const line = isCallEvent(event) ? `${command} || exit 2` : command;
    const hook = {
      type: "command",
      command: line,
      timeout: TIMEOUT_SECONDS,
      onFailure: "block",
      statusMessage: STATUS,
    };
    hooks[event] = [...(hooks[event] ?? []), { hooks: [hook] }];
  }
  save({ ...settings, hooks });
  return earlier.map((hook) => String(hook.command)).filter((line) => line !== command);
}

export function userSettings(): string {
  return join(process.env.CLAUDE_CONFIG_DIR || join(homedir(), ".claude"), "settings.json");
}

/** The first of these files that has the setting decides. */
function checkHooksAreOn(files: readonly string[]): void {
  for (const file of files) {
    const { disableAllHooks } = readSettings(file).settings;
    if (disableAllHooks === false) return;
    if (disableAllHooks === true)
      throw problem(file, "With `disableAllHooks`, no rule would be enforced. Remove it first.");
  }
}

/** False if the file had none of toolrail's hooks. */
export function uninstallHooks(file: string): boolean {
  const { settings, save } = readSettings(file);
  const before = settings.hooks ?? {};
  const hooks = withoutOwn(before);
  if (JSON.stringify(hooks) === JSON.stringify(before)) return false;
  const left = Object.entries(hooks).filter(([event, groups]) => groups.length > 0 || before[event]?.length === 0);
  save({ ...settings, hooks: left.length > 0 ? Object.fromEntries(left) : undefined });
  return true;
}

function isOwn(hook: unknown): boolean {
  return isRecord(hook) && hook.statusMessage === STATUS;
}

function withoutOwn(hooks: Record<string, unknown[]>): Record<string, unknown[]> {
  const strip = (group: unknown): unknown[] => {
    if (!isRecord(group) || !Array.isArray(group.hooks) || !group.hooks.some(isOwn)) return [group];
    return group.hooks.every(isOwn) ? [] : [{ ...group, hooks: group.hooks.filter((hook) => !isOwn(hook)) }];
  };
  return Object.fromEntries(Object.entries(hooks).map(([event, groups]) => [event, groups.flatMap(strip)]));
}

function readSettings(file: string): { settings: Settings; save(next: Settings): void } {
  const text = existsSync(file) ? readText(file) : "";
  let settings: unknown;
  try {
    settings = JSON.parse(text.trim() || "{}");
  } catch (error) {
    throw problem(file, `This is not JSON, so it is left as it is: ${errorMessage(error)}`);
  }
  if (!isRecord(settings)) throw problem(file, "Expected an object of settings.");
  const { hooks = {} } = settings;
  if (!isRecord(hooks) || !Object.values(hooks).every(Array.isArray))
    throw problem(file, "Expected `hooks` to map each event to a list.");
  const save = (next: Settings): void => {
    const json = `${JSON.stringify(next, null, /^[ \t]+(?=")/m.exec(text)?.[0] ?? 2)}\n`;
    mkdirSync(dirname(file), { recursive: true });
    writeFileSync(file, text.includes("\r\n") ? json.replaceAll("\n", "\r\n") : json);
  };
  return { settings, save };
}

function problem(file: string, message: string): InputError {
  return new InputError([{ file, path: [], message }]);
}
