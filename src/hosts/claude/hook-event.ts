import { UsageError } from "../../errors.ts";
import { isRecord } from "../../json.ts";

const CALL = ["tool_name", "tool_use_id"] as const;

/** The events that toolrail needs, each with the fields that must be text. */
const TEXT_FIELDS = {
  SessionStart: [],
  UserPromptSubmit: ["prompt"],
  PreToolUse: CALL,
  /** A command that a skill runs as it loads. It has no `PreToolUse`, and no result is reported. */
  PreSkillShellCommand: CALL,
  PostToolUse: CALL,
  PostToolUseFailure: CALL,
  PostToolBatch: [],
  SubagentStart: ["agent_id"],
  SubagentStop: ["agent_id"],
  Stop: [],
} as const;

export type EventName = keyof typeof TEXT_FIELDS;
export const EVENT_NAMES = Object.keys(TEXT_FIELDS) as EventName[];

type Fields = Readonly<Record<string, unknown>>;

export type HookEvent<Name extends EventName = EventName> = Name extends EventName
  ? Fields &
      Readonly<Record<(typeof TEXT_FIELDS)[Name][number] | "session_id" | "cwd", string>> & {
        readonly hook_event_name: Name;
        readonly agent_id?: string;
      }
  : never;

export type CallEvent = HookEvent<"PreToolUse" | "PreSkillShellCommand">;
export type ResultEvent = HookEvent<"PostToolUse" | "PostToolUseFailure">;

/** What a hook answers. There is no `allow`, which would skip the user's own permission prompt. */
export interface HookOutput {
  continue?: false;
  stopReason?: string;
  decision?: "block";
  reason?: string;
  /** Shown to the user, and not to the model. */
  systemMessage?: string;
  hookSpecificOutput?:
    | { hookEventName: "PreToolUse"; permissionDecision: "deny" | "ask"; permissionDecisionReason: string }
    | { hookEventName: "PreSkillShellCommand"; permissionDecision: "deny" | "ask"; permissionDecisionReason: string }
    | { hookEventName: "SessionStart"; additionalContext: string }
    | { hookEventName: "UserPromptSubmit"; additionalContext: string }
    | { hookEventName: "SubagentStart"; additionalContext: string }
    | { hookEventName: "PostToolBatch"; additionalContext: string };
}

export function readEvent(input: unknown): HookEvent {
  const event = isRecord(input) ? input : {};
  const name = event.hook_event_name as EventName;
  if (!EVENT_NAMES.includes(name))
    throw new UsageError(
      `This is not an event that toolrail knows. Its hook_event_name must be one of: ${EVENT_NAMES.join(", ")}.`,
    );
  const required = ["session_id", "cwd", ...TEXT_FIELDS[name], ...(event.agent_id === undefined ? [] : ["agent_id"])];
  const missing = required.find((field) => typeof event[field] !== "string" || (field !== "prompt" && !event[field]));
  if (missing) throw new UsageError(`This ${name} event has no text in \`${missing}\`.`);
  if (required.includes("tool_name") && !isRecord(event.tool_input))
    throw new UsageError(`This ${name} event has no object in \`tool_input\`.`);
  return event as HookEvent;
}

export function isCallEvent(name: unknown): name is CallEvent["hook_event_name"] {
  return name === "PreToolUse" || name === "PreSkillShellCommand";
}

/** The objects in a field that should be a list of them. */
export function objectsIn(list: unknown): Fields[] {
  return Array.isArray(list) ? list.filter(isRecord) : [];
}

export function permission(
  hookEventName: CallEvent["hook_event_name"],
  permissionDecision: "deny" | "ask",
  permissionDecisionReason: string,
): HookOutput {
  return { hookSpecificOutput: { hookEventName, permissionDecision, permissionDecisionReason } };
}

export function addedContext(
  hookEventName: "SessionStart" | "UserPromptSubmit" | "SubagentStart" | "PostToolBatch",
  additionalContext: string | undefined,
): HookOutput {
  return additionalContext ? { hookSpecificOutput: { hookEventName, additionalContext } } : {};
}

/** The answer to an event that could not be judged: whatever it stands before does not happen. */
export function blocked(name: unknown, reason: string): HookOutput {
  if (isCallEvent(name)) return permission(name, "deny", `This call was not run. ${reason} Tell the user.`);
  if (name === "UserPromptSubmit") return { decision: "block", reason };
  if (name === "Stop") return { continue: false, stopReason: reason };
  return { systemMessage: reason };
}
