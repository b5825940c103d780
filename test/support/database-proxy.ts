import { once } from "node:events";
import { type AddressInfo, connect, createServer, type Socket } from "node:net";
import { onTestFinished } from "vitest";

export interface DatabaseProxy {
  readonly url: string;
  /** The queries that have passed through. */
  readonly queries: string[];
  /** Cuts every connection and refuses new ones. */
  stop(): Promise<void>;
  /** Keeps connections open and passes nothing on: now, or from the first query that holds some text. */
  hang(from?: string): void;
  restore(): Promise<void>;
}

/** The first byte of a simple query, and of one with parameters. */
const QUERY_STARTS = Buffer.from("QP");

/** Stands on loopback in front of the test's PostgreSQL, so that a test can take the database away. */
export async function databaseProxy(databaseUrl: string): Promise<DatabaseProxy> {
  const url = new URL(databaseUrl);
  const target = { host: url.hostname, port: Number(url.port || 5432) };
  const sockets = new Set<Socket>();
  const queries: string[] = [];
  let hanging = false;
  let hangFrom: string | undefined;

  function forward(from: Socket, to: Socket): void {
    sockets.add(from);
    from.on("data", (data) => hanging || to.write(data));
    from.on("error", () => {});
    from.on("close", () => {
      sockets.delete(from);
      if (!hanging) to.destroy();
    });
  }
  const server = createServer({ noDelay: true }, (client) => {
    const database = connect({ ...target, noDelay: true });
    client.on("data", (data) => {
      if (QUERY_STARTS.includes(data[0] as number)) queries.push(data.toString());
      if (hangFrom && data.includes(hangFrom)) hanging = true;
    });
    forward(client, database);
    forward(database, client);
  });
  async function stop(): Promise<void> {
    for (const socket of sockets) socket.destroy();
    await new Promise((resolve) => server.close(resolve));
  }

  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(stop);
  url.host = `127.0.0.1:${(server.address() as AddressInfo).port}`;
  return {
    url: url.href,
    queries,
    stop,
    hang(from) {
      hangFrom = from;
      hanging = !from;
    },
    async restore() {
      hangFrom = undefined;
      hanging = false;
      if (!server.listening) await once(server.listen(Number(url.port), "127.0.0.1"), "listening");
    },
  };
}
