import { SetupError } from "../errors.ts";

/**
 * The lowest version of each peer that is supported. Later ones are too, up to the next that may break: the next
 * major, or before 1.0 the next minor. The manifest takes any version, so that an unused peer never fails an install.
 */
export const PEERS = {
  "@langchain/core": "1.5.1",
  "@langchain/langgraph": "1.7.5",
  "@mastra/core": "1.85.0",
  "@openai/agents-core": "0.20.0",
  ai: "7.1.5",
  langchain: "1.6.7",
  pg: "8.11.0",
} as const;

export type Peer = keyof typeof PEERS;

/** Pass the peer's own manifest, from a static import: a bundler keeps that, and it is the very copy that is loaded. */
export function checkPeer(name: Peer, { version }: { readonly version: string }): void {
  const [found, lowest] = [numbersOf(version), numbersOf(PEERS[name])];
  const at = found.findIndex((number, index) => number !== lowest[index]);
  const fixed = lowest[0] === 0 ? 2 : 1;
  if (at >= 0 && !(at >= fixed && Number(found[at]) > Number(lowest[at]))) throw unsupportedPeer(name, version);
}

export function unsupportedPeer(name: Peer, found: string): SetupError {
  const range = `^${PEERS[name]}`;
  return new SetupError(
    `toolrail supports ${name} ${range}, and this app has ${found}, on which a rule might not hold. ` +
      `Run \`npm install "${name}@${range}"\`, or use a release of toolrail that supports your version.`,
  );
}

function numbersOf(version: string): number[] {
  return version.split(/[.+-]/, 3).map(Number);
}
