// Builds the package into dist/: here, or in the folder given.
import { execFileSync } from "node:child_process";
import { chmodSync, rmSync, writeFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { tsImport } from "tsx/esm/api";
import { bundle } from "./build/bundle.mjs";
import { writeCommonJsHosts } from "./build/commonjs-hosts.mjs";
import { bundleHook } from "./build/hook.mjs";
import { writeNotices } from "./build/notices.mjs";
import { ROOT } from "./build/package.mjs";

const dist = process.argv[2] ? resolve(process.argv[2], "dist") : join(ROOT, "dist");

rmSync(dist, { recursive: true, force: true });
const tsc = join(ROOT, "node_modules/typescript/bin/tsc");
execFileSync(process.execPath, [tsc, "-p", join(ROOT, "tsconfig.build.json"), "--outDir", dist], { stdio: "inherit" });
const metafile = await bundle(dist);
const hook = await bundleHook(dist);
writeCommonJsHosts(dist, metafile);
writeNotices(dist, { inputs: { ...metafile.inputs, ...hook.inputs } });
chmodSync(join(dist, "cli/main.js"), 0o755);

const { policyJsonSchema } = await tsImport("../src/policy/schema.ts", import.meta.url);
writeFileSync(join(dist, "policy.schema.json"), `${JSON.stringify(policyJsonSchema(), null, 2)}\n`);
