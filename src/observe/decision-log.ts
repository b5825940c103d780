import { appendFileSync } from "node:fs";
import { resolve } from "node:path";
import { SetupError, UsageError } from "../errors.ts";
import { errorMessage, outputText } from "../json.ts";
import type { DecisionEvent } from "./events.ts";
import { LOG_FORMAT, type LogLine } from "./log-format.ts";
import { withLoggedContext } from "./logged-context.ts";
import { EventMasker } from "./mask-event.ts";

export interface DecisionLogOptions {
  /** Paths in `context` to write besides those that rules read, such as `user.id`. */
  readonly context?: readonly string[];
  /** Gets a copy of each event as it would be written, which it may change, and returns what to write. */
  readonly redact?: (event: DecisionEvent) => DecisionEvent;
}

/** Lines hold arguments, results and context, so a new file is for its owner only. */
const FILE_OPTIONS = { mode: 0o600 };

/**
 * A listener for `onDecision` that appends each event to a file, as a line of JSON. A line is written before its call
 * runs, so a crash loses none. The file is opened for each line: processes can share it, and it can be rotated.
 */
export function decisionLog(
  path: string,
  { context = [], redact }: DecisionLogOptions = {},
): (event: DecisionEvent) => void {
  if (typeof path !== "string" || path === "") {
    throw new UsageError('decisionLog() takes the path of a file, such as "decisions.jsonl".');
  }
  if (!Array.isArray(context) || !context.every((name) => typeof name === "string")) {
    throw new UsageError('The `context` of decisionLog() is a list of paths, such as ["user.id"].');
  }
  const morePaths = context.map((name) => name.split("."));
  const masker = new EventMasker();
  const file = resolve(path);
  try {
    appendFileSync(file, "", FILE_OPTIONS);
  } catch (cause) {
    throw new SetupError(`Cannot write the decision log ${file}: ${errorMessage(cause)}`, { cause });
  }

  let failing = false;
  return (whole) => {
    const event = masker.mask(withLoggedContext(whole, morePaths));
    const line = outputText(redact ? redactedLine(event, redact) : { toolrail: LOG_FORMAT, ...event });
    try {
      // A write that failed may have left half a line.
      appendFileSync(file, `${failing ? "\n" : ""}${line}\n`, FILE_OPTIONS);
      failing = false;
    } catch (error) {
      if (!failing) console.warn(`toolrail: the decision log ${file} is losing events: ${errorMessage(error)}`);
      failing = true;
    }
  };
}

function redactedLine(event: DecisionEvent, redact: (event: DecisionEvent) => DecisionEvent): LogLine {
  // The hook gets a copy, since the event's arguments are the ones that the tool is about to get.
  const original = outputText(event);
  try {
    const redacted = redact(JSON.parse(original));
    if (redacted.type === event.type) {
      return { toolrail: LOG_FORMAT, ...(outputText(redacted) !== original && { redacted: true }), ...redacted };
    }
  } catch {
    // What it threw may quote what it was meant to hide.
  }
  const { conversation, turn, at, policy, mode } = event;
  const message = `A ${event.type} event was left out, because redact() threw or did not return the event.`;
  return { toolrail: LOG_FORMAT, redacted: true, type: "error", conversation, turn, at, policy, mode, message };
}
