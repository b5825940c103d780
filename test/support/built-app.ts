import { execFileSync, spawnSync } from "node:child_process";
import { cpSync, mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { fileURLToPath } from "node:url";

const ROOT = fileURLToPath(new URL("../..", import.meta.url));

/** An app with a fresh build in its node_modules. It is inside the project, so that it finds the peers. */
export function builtApp() {
  mkdirSync(join(ROOT, ".cache"), { recursive: true });
  const folder = mkdtempSync(join(ROOT, ".cache", "app-"));
  const installed = join(folder, "node_modules/toolrail");
  execFileSync(process.execPath, [join(ROOT, "scripts/build.mjs"), installed]);
  cpSync(join(ROOT, "package.json"), join(installed, "package.json"));
  writeFileSync(join(folder, "package.json"), '{ "private": true }');
  return {
    folder,
    installed,
    write(name: string, text: string) {
      mkdirSync(dirname(join(folder, name)), { recursive: true });
      writeFileSync(join(folder, name), text);
    },
    node: (...args: string[]) => spawnSync(process.execPath, args, { cwd: folder, encoding: "utf8" }),
    remove: () => rmSync(folder, { recursive: true }),
  };
}
