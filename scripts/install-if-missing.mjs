// Runs before `npm start` and `npm test`, so that each works alone in a fresh clone.
import { spawnSync } from "node:child_process";
import { existsSync, readFileSync } from "node:fs";

const root = new URL("..", import.meta.url);
const { dependencies, devDependencies } = JSON.parse(readFileSync(new URL("package.json", root), "utf8"));
const isInstalled = (name) => existsSync(new URL(`node_modules/${name}/package.json`, root));

if (!Object.keys({ ...dependencies, ...devDependencies }).every(isInstalled)) {
  console.error("Installing dependencies (first run only)...");
  // The examples and tests run from source, so nothing needs building.
  const install = spawnSync("npm ci --include=dev --ignore-scripts --loglevel=error", {
    cwd: root,
    shell: true,
    stdio: ["ignore", process.stderr, process.stderr],
  });
  process.exitCode = install.status ?? 1;
}
