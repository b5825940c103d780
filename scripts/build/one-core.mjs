import { readFile } from "node:fs/promises";
import { join, resolve } from "node:path";
import { ROOT } from "./package.mjs";

/**
 * esbuild makes a chunk for each set of entry points that shares some code, and Node spends over a millisecond on each.
 * This makes these entry points import the root one, so that all of its code falls into one chunk.
 */
export function oneCore(entryPoints) {
  const root = join(ROOT, "src/index.ts");
  const files = new Set(entryPoints.map((path) => resolve(ROOT, path)));
  return {
    name: "one core",
    setup(bundler) {
      // The import is dropped from the output, and still counts when chunks are made.
      bundler.initialOptions.logOverride = { "ignored-bare-import": "silent" };
      bundler.onLoad({ filter: /\.ts$/ }, async ({ path }) => {
        if (!files.has(path) || path === root) return undefined;
        return { contents: `${await readFile(path, "utf8")}\nimport ${JSON.stringify(root)};`, loader: "ts" };
      });
    },
  };
}
