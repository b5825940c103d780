import { PassThrough } from "node:stream";
import type {
  JSONRPCMessage,
  StreamableHTTPClientTransport as Transport,
  StreamableHTTPClientTransportOptions as TransportOptions,
} from "@modelcontextprotocol/client";
import { SetupError } from "../../errors.ts";
import { errorMessage, parseJsonOrText } from "../../json.ts";
import { exactFetch, LargeIntegers } from "./exact-fetch.ts";
import { type Fields, fields, INTERNAL_ERROR } from "./json-rpc.ts";
import { ParamHeaders } from "./param-headers.ts";
import { readLines } from "./read-lines.ts";
import { checkAddress, hideSecrets, type RemoteAddress } from "./remote-address.ts";
import { isModern } from "./revisions.ts";
import type { ServerProcess } from "./server-process.ts";

const INSTALL = "npm install @modelcontextprotocol/client@2";
const NO_ACCESS = "Give it a valid token with --token-env, or a header with --header-env.";
const GOODBYE_MS = 1000;
const LONGEST_QUOTE = 500;

/** A Streamable HTTP server, as the two streams that the proxy has for a program. */
export async function connectRemote(address: RemoteAddress): Promise<ServerProcess> {
  const url = checkAddress(address);
  const sdk = await import("@modelcontextprotocol/client").catch((cause) => {
    if (cause.code !== "ERR_MODULE_NOT_FOUND") throw cause;
    throw new SetupError(`A remote server needs the official MCP client. Install it beside toolrail: ${INSTALL}`, {
      cause,
    });
  });
  const server = new RemoteServer(address, (options) => new sdk.StreamableHTTPClientTransport(url, options));
  await server.start();
  return server;
}

interface OpenRequest {
  readonly message: Fields;
  readonly cancel: AbortController;
  /** Its answer may still come after `send` has returned. */
  isStreamed?: boolean;
}

class RemoteServer implements ServerProcess {
  readonly stdin = new PassThrough();
  readonly stdout = new PassThrough();
  readonly exited: Promise<number>;
  readonly #transport: Transport;
  readonly #address: RemoteAddress;
  readonly #integers = new LargeIntegers();
  readonly #paramHeaders = new ParamHeaders();
  readonly #open = new Map<unknown, OpenRequest>();
  #isStopping = false;

  constructor(address: RemoteAddress, connect: (options: TransportOptions) => Transport) {
    this.#address = address;
    this.exited = new Promise((resolve) => this.stdout.once("close", () => resolve(0)));
    const fetch = exactFetch(this.#integers, (id) => {
      const request = this.#open.get(id);
      if (request) request.isStreamed = true;
    });
    // With no `authProvider`, the transport never repeats a request that the server may have acted on.
    this.#transport = connect({ requestInit: { headers: address.headers }, fetch });
    this.#transport.onmessage = (message) => this.#receive(message);
  }

  async start(): Promise<void> {
    // Before this, it could not say that a response's stream had ended, and a dropped call would stay open for ever.
    if (!this.#transport.hasPerRequestStream) throw new SetupError(`This MCP client is too old. Run: ${INSTALL}`);
    await this.#transport.start();
    this.#forward().catch((error) => this.stdout.destroy(error));
  }

  stop(): void {
    if (this.#isStopping) return;
    this.#isStopping = true;
    const close = (): void => {
      clearTimeout(timer);
      void this.#transport.close();
      this.stdout.end();
    };
    const timer = setTimeout(close, GOODBYE_MS);
    this.#transport.terminateSession().then(close, close);
  }

  async #forward(): Promise<void> {
    for await (const line of readLines(this.stdin)) {
      const message = fields(JSON.parse(this.#integers.mark(line)));
      const { id, method, params } = message;
      if (method === "notifications/cancelled" && !this.#cancel(fields(params).requestId)) continue;
      const sending = this.#send(message, method !== undefined && id !== undefined);
      // Requests race each other over HTTP, and none may overtake this.
      if (method === "notifications/initialized") await sending;
    }
  }

  /** Stops listening for an answer. From revision 2026-07-28 that is the cancellation; before, it must be sent too. */
  #cancel(id: unknown): boolean {
    const request = this.#open.get(id);
    this.#open.delete(id);
    request?.cancel.abort();
    return request !== undefined && !isModern(fields(request.message.params));
  }

  async #send(message: Fields, isRequest: boolean): Promise<void> {
    const cancel = new AbortController();
    if (isRequest) this.#open.set(message.id, { message, cancel });
    const fail = (error: Fields): void => {
      if (isRequest && this.#open.has(message.id)) this.#receive({ jsonrpc: "2.0", id: message.id, error });
    };
    const lost = (why: string, advice = ""): Fields => ({
      code: INTERNAL_ERROR,
      message:
        `The MCP server gave no answer: ${why}. The request may or may not have taken effect, and was not sent again. ${advice}`.trim(),
    });
    try {
      await this.#transport.send(message as JSONRPCMessage, {
        headers: this.#paramHeaders.of(message, (text) => this.#integers.plain(text)),
        requestSignal: cancel.signal,
        onRequestStreamEnd: () => fail(lost("the connection ended")),
      });
      if (!this.#open.get(message.id)?.isStreamed) fail(lost("its response held none"));
    } catch (error) {
      const { status, text } = fields(fields(error).data);
      const own = fields(fields(parseJsonOrText(String(text))).error);
      const why = status ? `HTTP ${status}, ${errorMessage(error)}` : errorMessage(fields(error).cause ?? error);
      const advice = status === 401 ? NO_ACCESS : "";
      fail(
        typeof own.code === "number" ? { message: "", ...own } : lost(this.#hide(why).slice(0, LONGEST_QUOTE), advice),
      );
      // A client on standard input has no way to begin a new session but to start the proxy again.
      if (status === 404 && this.#transport.sessionId)
        setImmediate(() => this.stdout.destroy(new Error("it has ended the session")));
    }
  }

  #receive(message: Fields): void {
    const request = message.method === undefined ? this.#open.get(message.id)?.message : undefined;
    const result = fields(message.result);
    if (request) this.#open.delete(message.id);
    if (request?.method === "tools/list") this.#paramHeaders.learn(result);
    if (request?.method === "initialize" && typeof result.protocolVersion === "string")
      this.#transport.setProtocolVersion(result.protocolVersion);
    const shown = message.error === undefined ? message : { ...message, error: this.#hideIn(message.error) };
    if (this.stdout.writable) this.stdout.write(`${this.#integers.unmark(JSON.stringify(shown))}\n`);
  }

  /** An error's message goes to the model and to the decision log. */
  #hideIn(error: unknown): unknown {
    return JSON.parse(JSON.stringify(error), (_, value) => (typeof value === "string" ? this.#hide(value) : value));
  }

  #hide(text: string): string {
    return hideSecrets(text, this.#address);
  }
}
