import { statSync } from "node:fs";
import { UsageError } from "../errors.ts";
import type { DurableStore } from "../stores/durable-store.ts";
import { fileStore } from "../stores/file-store.ts";

/** The store that `--store` names. */
export async function openStore(location: string): Promise<DurableStore> {
  if (/^\s*postgres(ql)?:/i.test(location)) {
    return (await import("../stores/postgres.ts").catch(missingDriver("pg"))).postgresStore(location);
  }
  if (location.includes("://"))
    throw new UsageError("--store takes a folder/, the path of a SQLite file, or a postgres:// URL.");
  if (/[\\/]$/.test(location) || statSync(location, { throwIfNoEntry: false })?.isDirectory())
    return fileStore(location);
  return (await import("../stores/sqlite.ts").catch(missingDriver("libsql"))).sqliteStore(location);
}

function missingDriver(name: string): (error: NodeJS.ErrnoException) => never {
  return (error) => {
    if (error.code !== "ERR_MODULE_NOT_FOUND") throw error;
    throw new UsageError(
      `This --store needs a driver. Install it beside toolrail: npm install ${name}\nA folder, written with a slash at its end, needs none.`,
      { cause: error },
    );
  };
}
