import { join, resolve } from "node:path";
import { fileURLToPath, pathToFileURL } from "node:url";

export const ROOT = fileURLToPath(new URL("../..", import.meta.url));
export const DIST = resolve(process.env.TOOLRAIL_BENCH_DIST || join(ROOT, "dist"));

/** The code comes from the build, and only its types from the source. */
interface Modules {
  "index.js": typeof import("../../src/index.ts");
  "audit/index.js": typeof import("../../src/audit/index.ts");
  "engine/replay.js": typeof import("../../src/engine/replay.ts");
  "engine/rule-index.js": typeof import("../../src/engine/rule-index.ts");
  "hosts/langchain/index.js": typeof import("../../src/hosts/langchain/index.ts");
  "stores/sqlite.js": typeof import("../../src/stores/sqlite.ts");
  "stores/postgres.js": typeof import("../../src/stores/postgres.ts");
}

export function importBuilt<Path extends keyof Modules>(path: Path): Promise<Modules[Path]> {
  return import(pathToFileURL(join(DIST, path)).href);
}
