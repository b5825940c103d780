import { readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { ROOT } from "./package.mjs";

/** Writes the licence of each package whose code is in the chunks. */
export function writeNotices(dist, { inputs }) {
  const folders = Object.keys(inputs).flatMap((path) => /^.*node_modules\/(?:@[^/]+\/)?[^/]+/.exec(path) ?? []);
  const notices = [...new Set(folders)].sort().map((relative) => {
    const folder = resolve(ROOT, relative);
    const { name, version, license } = JSON.parse(readFileSync(join(folder, "package.json"), "utf8"));
    const file = readdirSync(folder).find((entry) => /^licen[cs]e/i.test(entry));
    if (!file) throw new Error(`${name} is bundled, and has no licence file to pass on.`);
    return `== ${name} ${version} (${license})\n\n${readFileSync(join(folder, file), "utf8").trim()}\n`;
  });
  const heading = "The files in this folder hold code from these packages.\n";
  writeFileSync(join(dist, "THIRD-PARTY-NOTICES.txt"), [heading, ...notices].join("\n"));
}
