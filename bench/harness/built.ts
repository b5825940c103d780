import { join, resolve } from "node:path";
import { fileURLToPath, pathToFileURL } from "node:url";
import { build } from "esbuild";

export const ROOT = fileURLToPath(new URL("../..", import.meta.url));
export const DIST = resolve(process.env.TOOLRAIL_BENCH_DIST || join(ROOT, "dist"));

/** The code comes from the build, and only its types from the source. */
interface Modules {
  "index.js": typeof import("../../src/index.ts");
  "audit/index.js": typeof import("../../src/audit/index.ts");
  "hosts/langchain/index.js": typeof import("../../src/hosts/langchain/index.ts");
  "hosts/ai-sdk/index.js": typeof import("../../src/hosts/ai-sdk/index.ts");
  "hosts/openai-agents/index.js": typeof import("../../src/hosts/openai-agents/index.ts");
  "hosts/mastra/index.js": typeof import("../../src/hosts/mastra/index.ts");
  "stores/sqlite.js": typeof import("../../src/stores/sqlite.ts");
  "stores/postgres.js": typeof import("../../src/stores/postgres.ts");
}

export function importBuilt<Path extends keyof Modules>(path: Path): Promise<Modules[Path]> {
  return import(pathToFileURL(join(DIST, path)).href);
}

/** The package does not export its engine, so this bundles one. It is for policies from its own `parsePolicy`. */
export async function importEngine(): Promise<typeof import("./engine.ts")> {
  const outfile = join(ROOT, ".cache", "bench-engine.mjs");
  const entryPoints = [fileURLToPath(new URL("engine.ts", import.meta.url))];
  await build({ entryPoints, outfile, bundle: true, format: "esm", target: "es2023" });
  return import(pathToFileURL(outfile).href);
}
