// Bundles every entry point and its dependencies into shared chunks: loading hundreds of files took most of an import's time.
import { readFile } from "node:fs/promises";
import { join } from "node:path";
import { build } from "esbuild";
import { oneCore } from "./one-core.mjs";
import { manifest, ROOT } from "./package.mjs";
import { trueBuiltIns } from "./true-built-ins.mjs";

export const leanZod = {
  name: "lean zod",
  setup(bundler) {
    // The `z` that zod exports is an object that holds all of zod. Of a namespace, only what is used is kept.
    bundler.onLoad({ filter: /\.ts$/ }, async ({ path }) => ({
      contents: (await readFile(path, "utf8")).replace('import { z } from "zod"', 'import * as z from "zod"'),
      loader: "ts",
    }));
  },
};

const lateRequires = {
  name: "late requires",
  setup(bundler) {
    // Such a file requires a package on demand. Bundled, that package would be parsed at every import.
    bundler.onLoad({ filter: /\.cjs$/ }, async ({ path }) =>
      path.startsWith(join(ROOT, "src")) ? { contents: await readFile(path), loader: "copy" } : undefined,
    );
  },
};

/** Writes the ES modules into `dist`, and returns esbuild's account of them. Its paths start at the project's root. */
export async function bundle(dist) {
  const exported = Object.values(manifest.exports).map((target) => target.default?.default ?? target.default);
  const entries = [...exported, ...Object.values(manifest.bin)].filter((path) => path?.endsWith(".js"));
  const options = {
    absWorkingDir: ROOT,
    entryPoints: entries.map((path) => path.replace(/^(\.\/)?dist\/(.*)\.js$/, "src/$2.ts")),
    outbase: "src",
    outdir: dist,
    chunkNames: "chunks/[name]-[hash]",
    assetNames: "chunks/[name]-[hash]",
    bundle: true,
    splitting: true,
    format: "esm",
    target: "es2023",
    supported: { "import-attributes": true },
    // Not "node": for that, yaml offers CommonJS that requires Node's own modules, which breaks an app's ESM bundle.
    platform: "neutral",
    mainFields: ["module", "main"],
    // commander is such CommonJS too. Only the command loads it.
    external: ["node:*", "commander", ...Object.keys(manifest.peerDependencies)],
    plugins: [leanZod, lateRequires, trueBuiltIns],
    // Names stay, for stack traces.
    minifyWhitespace: true,
    minifySyntax: true,
    lineLimit: 160,
    metafile: true,
    logLevel: "warning",
  };
  // The first pass finds the modules that are imported on demand, which are entry points too. The command's start stays small.
  const { outputs } = (await build({ ...options, write: false })).metafile;
  const starts = Object.values(outputs).flatMap(({ entryPoint }) => entryPoint ?? []);
  const core = oneCore(starts.filter((path) => path !== "src/cli/main.ts"));
  return (await build({ ...options, plugins: [core, ...options.plugins] })).metafile;
}
