import { expect, it } from "vitest";
import manifest from "../../package.json" with { type: "json" };
import { checkPeer, PEERS } from "./peers.ts";

it.each([
  ["pg", ["8.11.0", "8.11.3", "8.100.0", "8.12.0-beta.1"], ["8.10.9", "8.9.0", "7.18.2", "9.0.0", "latest"]],
  ["@openai/agents-core", ["0.20.0", "0.20.7"], ["0.19.9", "0.21.0", "1.20.0"]],
])("takes %s %j, and not %j", (name, supported, unsupported) => {
  for (const version of supported) checkPeer(name, { version });
  for (const version of unsupported)
    expect(() => checkPeer(name, { version })).toThrow(`supports ${name} ^${PEERS[name]}, and this app has ${version}`);
});

it("lets any version of any peer be installed beside it", () => {
  for (const [name, range] of Object.entries(manifest.peerDependencies))
    expect([name, range, manifest.peerDependenciesMeta[name]]).toEqual([name, "*", { optional: true }]);
});
