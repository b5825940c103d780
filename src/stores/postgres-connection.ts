import { StoreError } from "../errors.ts";
import { errorMessage, isRecord } from "../json.ts";

/** What the store needs of a `Pool` from `pg`. */
export interface PostgresPool {
  readonly totalCount: number;
  connect(): Promise<PostgresClient>;
}

interface PostgresClient {
  query(sql: string, values?: unknown[]): Promise<unknown>;
  release(destroy?: boolean): void;
  on(event: "error", listener: (error: Error) => void): unknown;
  off(event: "error", listener: (error: Error) => void): unknown;
}

/** Sends statements in one round trip, and gives the rows of the last SELECT among them. With `values`, only one. */
export type Send = <Row>(sql: string, values?: unknown[]) => Promise<Row[]>;

/** Runs `body` on a connection whose tables are ready. */
export type Connected = <T>(body: (send: Send) => Promise<T>) => Promise<T>;

/**
 * Lends a connection to `body` for at most `timeoutMs`, connecting included. After any failure the connection is
 * destroyed, which rolls back its transaction and leaves nothing half open in the pool.
 */
export async function withConnection<T>(
  pool: PostgresPool,
  timeoutMs: number,
  body: (send: Send) => Promise<T>,
): Promise<T> {
  let abort: (error: Error) => void = () => {};
  const aborted = new Promise<never>((_, reject) => {
    abort = reject;
  });
  const timer = setTimeout(() => abort(new Error(`no answer within ${timeoutMs} ms.`)), timeoutMs);
  const connecting = pool.connect();
  let client: PostgresClient | undefined;
  try {
    const connected = await Promise.race([connecting, aborted]);
    client = connected;
    // A pool does not listen to a client that it has lent, and an error event that nobody hears ends the process.
    client.on("error", abort);
    const send: Send = async (sql, values) => lastRows(await connected.query(sql, values));
    const result = await Promise.race([body(send), aborted]);
    client.off("error", abort);
    client.release();
    return result;
  } catch (error) {
    if (client) client.release(true);
    else connecting.then((late) => late.release()).catch(() => {});
    throw new StoreError(`The PostgreSQL store cannot be used: ${reason(error)}`, { cause: error });
  } finally {
    clearTimeout(timer);
  }
}

function lastRows<Row>(results: unknown): Row[] {
  const all = [results].flat() as { command: string; rows: Row[] }[];
  return all.findLast(({ command }) => command === "SELECT")?.rows ?? [];
}

/** A host with several addresses fails with an AggregateError, which has a code and no message. */
function reason(error: unknown): string {
  return errorMessage(error) || String(isRecord(error) ? error.code : error);
}
