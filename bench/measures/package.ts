import { execFileSync, execSync } from "node:child_process";
import { cpSync, existsSync, lstatSync, mkdirSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { DIST, ROOT } from "../harness/built.ts";
import { interleave, summarise } from "../harness/figure.ts";
import { scratchFolder } from "../harness/scratch-folder.ts";
import { compare, formatBytes, formatTime, type Row } from "../harness/table.ts";

/** Each import, with what the application has loaded before it. LangChain is found in the checkout, above the app. */
const IMPORTS = { toolrail: "", langchain: "", "toolrail/langchain": 'import "langchain";' };

function npm(command: string, cwd: string): string {
  return execSync(`npm ${command} --ignore-scripts --loglevel=error`, { cwd, encoding: "utf8" });
}

/** Packs a copy without scripts, since `npm pack` would run `prepare` and replace the build that is being measured. */
function pack(folder: string): { filename: string; size: number } {
  const { scripts: _, ...manifest } = JSON.parse(readFileSync(join(ROOT, "package.json"), "utf8"));
  writeFileSync(join(folder, "package.json"), JSON.stringify(manifest, null, 2));
  for (const name of [...manifest.files, "README.md", "LICENSE"]) {
    const source = name === "dist" ? DIST : join(ROOT, name);
    if (existsSync(source)) cpSync(source, join(folder, name), { recursive: true });
  }
  return JSON.parse(npm("pack --json", folder))[0];
}

function bytesIn(folder: string): number {
  return readdirSync(folder, { recursive: true, encoding: "utf8" })
    .map((name) => lstatSync(join(folder, name)))
    .reduce((total, entry) => total + (entry.isFile() ? entry.size : 0), 0);
}

function timeImport(app: string, name: keyof typeof IMPORTS): number {
  const program = `${IMPORTS[name]}
    const before = process.cpuUsage();
    await import(${JSON.stringify(name)});
    const { user, system } = process.cpuUsage(before);
    process.stdout.write(String(user + system));`;
  return Number(execFileSync(process.execPath, ["--input-type=module", "-e", program], { cwd: app, encoding: "utf8" }));
}

export async function measure(): Promise<Row[]> {
  const scratch = scratchFolder();
  const [copy, app] = [join(scratch, "copy"), join(scratch, "app")];
  for (const folder of [copy, app]) mkdirSync(folder);
  const tarball = pack(copy);
  writeFileSync(join(app, "package.json"), '{ "private": true }');
  npm(`install ../copy/${tarball.filename} --prefer-offline --no-audit --no-fund`, app);
  const packages = Object.keys(JSON.parse(readFileSync(join(app, "package-lock.json"), "utf8")).packages).length - 1;
  const samples = await interleave(["toolrail", "langchain", "toolrail/langchain"], 11, (name) =>
    timeImport(app, name),
  );
  const alone = summarise(samples.toolrail);
  return [
    {
      measure: "Cold import of `toolrail`",
      figure: formatTime(alone),
      ...compare(alone.median / summarise(samples.langchain).median, "`langchain`", 0.15),
    },
    {
      measure: "Cold import of `toolrail/langchain`, after `langchain`",
      figure: formatTime(summarise(samples["toolrail/langchain"])),
    },
    { measure: "Size of the tarball", figure: formatBytes(tarball.size) },
    { measure: "Installed size: toolrail alone", figure: formatBytes(bytesIn(join(app, "node_modules/toolrail"))) },
    {
      measure: `Installed size: with its ${packages - 1} dependencies`,
      figure: formatBytes(bytesIn(join(app, "node_modules"))),
    },
  ];
}
