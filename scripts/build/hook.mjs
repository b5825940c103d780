// What src/cli/hook.sh needs. Node makes a startup snapshot only of a single CommonJS script.
import { createHash } from "node:crypto";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { build } from "esbuild";
import { leanZod } from "./bundle.mjs";
import { ROOT } from "./package.mjs";

/** Returns esbuild's account of the script. */
export async function bundleHook(dist) {
  const outfile = join(dist, "cli/hook-snapshot.cjs");
  const { metafile } = await build({
    absWorkingDir: ROOT,
    entryPoints: ["src/cli/hook-snapshot.ts"],
    outfile,
    bundle: true,
    format: "cjs",
    target: "es2023",
    platform: "neutral",
    mainFields: ["module", "main"],
    external: ["node:*"],
    plugins: [leanZod],
    minify: true,
    legalComments: "none",
    metafile: true,
    logLevel: "warning",
  });
  const hash = createHash("sha256").update(readFileSync(outfile)).digest("hex");
  // A checkout on Windows may have CRLF, which no shell reads.
  const script = readFileSync(join(ROOT, "src/cli/hook.sh"), "utf8").replaceAll("\r\n", "\n");
  writeFileSync(join(dist, "cli/hook.sh"), script.replace("@BUILD@", hash));
  return metafile;
}
