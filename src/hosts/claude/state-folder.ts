import { homedir } from "node:os";
import { isAbsolute, join } from "node:path";

/** Where a user's hooks keep their state, outside every project. */
export function stateFolder(): string {
  const { XDG_STATE_HOME = "" } = process.env;
  return join(isAbsolute(XDG_STATE_HOME) ? XDG_STATE_HOME : join(homedir(), ".local", "state"), "toolrail");
}
