// Compiles src/ into dist/, and writes the JSON Schema beside it.
import { execFileSync } from "node:child_process";
import { chmodSync, rmSync, writeFileSync } from "node:fs";
import { fileURLToPath } from "node:url";

const inRoot = (path) => fileURLToPath(new URL(`../${path}`, import.meta.url));

rmSync(inRoot("dist"), { recursive: true, force: true });
execFileSync(process.execPath, [inRoot("node_modules/typescript/bin/tsc"), "-p", inRoot("tsconfig.build.json")], {
  stdio: "inherit",
});
chmodSync(inRoot("dist/cli/main.js"), 0o755);
const { policyJsonSchema } = await import("../dist/policy/schema.js");
writeFileSync(inRoot("dist/policy.schema.json"), `${JSON.stringify(policyJsonSchema(), null, 2)}\n`);
