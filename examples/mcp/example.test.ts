import { execFile } from "node:child_process";
import { fileURLToPath } from "node:url";
import { promisify } from "node:util";
import { expect, it } from "vitest";

it("loses the file's text without the policy, and keeps it with it", async () => {
  const main = fileURLToPath(new URL("main.ts", import.meta.url));
  const { stdout } = await promisify(execFile)(process.execPath, ["--import", "tsx", main]);
  const [bare, guarded] = stdout.split("With the policy");
  expect(bare).toContain('The file now holds: ""');
  expect(guarded).toMatch(/edit_file: .*read_text_file\(\{"path"/);
  expect(guarded).toContain('The file now holds: "Meet on Tuesday."');
});
