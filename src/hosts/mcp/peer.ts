import { randomUUID } from "node:crypto";
import type { Writable } from "node:stream";
import { isRecord } from "../../json.ts";
import { type Fields, fields, type Reply, serialize } from "./json-rpc.ts";

/** One side of the proxy: the client or the server. */
export class Peer {
  private readonly output: Writable;
  /** The proxy's requests have ids of their own, so no response to a relayed request can be taken for theirs. */
  private readonly idPrefix = `toolrail-${randomUUID()}-`;
  private readonly open = new Map<string, { resolve: (reply: Reply) => void; reject: (error: unknown) => void }>();
  private sent = 0;
  /** Why it can answer no more. */
  gone: Error | undefined;

  constructor(output: Writable) {
    this.output = output;
    // A broken pipe shows as the end of the same peer's other stream.
    output.on("error", () => {});
  }

  /** Some servers end a line at a carriage return, and would read other messages than the proxy did. */
  relay(line: string): void {
    this.output.write(`${line.replaceAll("\r", "")}\n`);
  }

  send(message: Fields): void {
    this.relay(serialize({ jsonrpc: "2.0", ...message }));
  }

  /** Rejects if the peer goes away. `signal`'s reason is the parameters of the cancellation to pass on. */
  request(method: string, params: Fields, signal?: AbortSignal): Promise<Reply> {
    const id = `${this.idPrefix}${++this.sent}`;
    return new Promise<Reply>((resolve, reject) => {
      if (this.gone) throw this.gone;
      const cancelled = (): Error => new Error("The client cancelled the request.");
      if (signal?.aborted) throw cancelled();
      this.open.set(id, { resolve, reject });
      signal?.addEventListener("abort", () => {
        if (!this.open.has(id)) return;
        this.send({ method: "notifications/cancelled", params: { ...fields(signal.reason), requestId: id } });
        reject(cancelled());
      });
      this.send({ id, method, params });
    }).finally(() => this.open.delete(id));
  }

  /** Takes a message if it is a response to the proxy, even a late one. */
  takeResponse({ id, method, result, error }: Fields): boolean {
    if (method !== undefined || typeof id !== "string" || !id.startsWith(this.idPrefix)) return false;
    const request = this.open.get(id);
    if (isRecord(error)) request?.resolve({ error });
    else if (isRecord(result)) request?.resolve({ result });
    else request?.reject(new Error("The response held neither a result nor an error."));
    return true;
  }

  close(reason: Error): void {
    this.gone ??= reason;
    for (const { reject } of this.open.values()) reject(this.gone);
  }
}
