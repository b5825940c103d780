// `npm run bench`: installs what a fresh clone lacks, builds the package, and runs main.ts.
import "../scripts/install-if-missing.mjs";
import { execSync } from "node:child_process";
import { existsSync } from "node:fs";

const here = new URL(".", import.meta.url);
// Standard output is for the table alone.
const stdio = ["ignore", process.stderr, process.stderr];

if (!process.exitCode) {
  if (!existsSync(new URL("node_modules/.package-lock.json", here))) {
    console.error("Installing the peers (first run only)...");
    execSync("npm ci --ignore-scripts --loglevel=error", { cwd: here, stdio });
  }
  if (!process.env.TOOLRAIL_BENCH_DIST) execSync("npm run --silent build", { cwd: new URL("..", here), stdio });
  const { register } = await import("tsx/esm/api");
  register();
  await import("./main.ts");
}
