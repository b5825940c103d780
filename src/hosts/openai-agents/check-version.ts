import { Agent, RunContext, RunState } from "@openai/agents-core";
import { unsupportedPeer } from "../../runtime/peers.ts";

const STATE_FORMAT = "1.22";

let found: unknown;

/** The SDK exports neither its version nor its manifest. The format of its saved runs tells releases apart. */
export function checkVersion(): void {
  found ??= new RunState(new RunContext(), "", new Agent({ name: "probe" }), 1).toJSON().$schemaVersion;
  if (found === STATE_FORMAT) return;
  throw unsupportedPeer(
    "@openai/agents-core",
    `another release (it saves runs in format ${found}, not ${STATE_FORMAT})`,
  );
}
