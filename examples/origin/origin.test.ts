import { fileURLToPath } from "node:url";
import { runScenarios } from "toolrail/testing";
import { expect, it } from "vitest";

it("passes its scenarios", async () => {
  const results = await runScenarios(fileURLToPath(new URL("scenarios.yaml", import.meta.url)));
  expect(results.map(({ failure }) => failure)).toEqual([undefined, undefined, undefined]);
});
