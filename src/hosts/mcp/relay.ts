import { isRecord } from "../../json.ts";
import { type Exchange, Exchanges } from "./exchanges.ts";
import { gateCall } from "./gate-call.ts";
import {
  errorReply,
  type Fields,
  fields,
  INVALID_PARAMS,
  INVALID_REQUEST,
  PARSE_ERROR,
  parseMessage,
  type Reply,
  serialize,
} from "./json-rpc.ts";
import type { Peer } from "./peer.ts";
import { RunningTasks, TASK_METHODS } from "./running-tasks.ts";
import { type ServerTools, toolsOf } from "./server-tools.ts";

type Handler = (exchange: Exchange) => Promise<Reply>;

/** Passes messages between a client and a server, and takes over those that concern the policy. */
export class Relay {
  private readonly client: Peer;
  private readonly server: Peer;
  private readonly tools: ServerTools;
  private readonly prompt: string;
  private readonly exchanges: Exchanges;
  private readonly tasks = new RunningTasks();
  private clientCapabilities: Fields = {};

  constructor(client: Peer, server: Peer, tools: ServerTools, prompt: string) {
    this.client = client;
    this.server = server;
    this.tools = tools;
    this.prompt = prompt;
    this.exchanges = new Exchanges(client);
  }

  /** What the proxy can't read is never passed on: a more lenient server might find a call in it. */
  fromClient(line: string): void {
    const messages = messagesOf(line);
    if (!messages) this.client.send({ id: null, ...errorReply(PARSE_ERROR, "The message is not JSON.") });
    for (const { message, text } of messages ?? []) {
      if (!isWellFormed(message)) {
        const reply = errorReply(INVALID_REQUEST, "The message is not a JSON-RPC request, notification or response.");
        this.client.send({ id: fields(message).id ?? null, ...reply });
      } else if (!this.client.takeResponse(message) && !this.takeOver(message)) this.server.relay(text);
    }
  }

  fromServer(line: string): void {
    for (const { message, text } of messagesOf(line) ?? [{ message: undefined, text: line }]) {
      if (!isRecord(message)) process.stderr.write(`${text}\n`);
      else if (!this.server.takeResponse(message)) {
        if (message.method === "notifications/tools/list_changed") this.tools.changed();
        this.client.relay(text);
      }
    }
  }

  /** Waits for the requests that the proxy handles. */
  drain(): Promise<void> {
    return this.exchanges.drain();
  }

  /** Every open call gets an error and an unknown outcome. */
  async serverEnded(reason: Error): Promise<void> {
    this.server.close(reason);
    this.client.close(reason);
    await this.drain();
    await this.tasks.abandon(reason);
  }

  private takeOver({ id, method, params }: Fields): boolean {
    if (typeof method !== "string") return false;
    if (method === "notifications/cancelled") return this.exchanges.cancel(fields(params));
    const handler = this.handlerOf(method);
    // Sent as a notification, a call is dropped: its outcome could not be known.
    if (handler && id !== undefined) this.exchanges.handle({ id, method, params: fields(params) }, handler);
    return handler !== undefined;
  }

  private handlerOf(method: string): Handler | undefined {
    if (method === "tools/call") return (exchange) => this.callTool(exchange);
    if (method === "tools/list") return (exchange) => this.listTools(exchange);
    if (method === "initialize" || method === "server/discover") return (exchange) => this.greet(method, exchange);
    if (TASK_METHODS.includes(method)) return (exchange) => this.followTask(method, exchange);
    return undefined;
  }

  private async greet(method: string, { params, signal }: Exchange): Promise<Reply> {
    if (method === "initialize") this.clientCapabilities = fields(params.capabilities);
    const reply = await this.server.request(method, params, signal);
    if ("error" in reply || !this.prompt) return reply;
    const instructions = [reply.result.instructions, this.prompt].filter(Boolean).join("\n\n");
    return { result: { ...reply.result, instructions } };
  }

  /** Blocked tools stay listed: clients keep the first list that they get. */
  private async listTools({ params, signal }: Exchange): Promise<Reply> {
    const reply = await this.server.request("tools/list", params, signal);
    if ("error" in reply) return reply;
    const { boundPolicy } = await this.tools.forPage(params, reply.result);
    const tools: Fields[] = toolsOf(reply.result).map((tool) => ({
      ...tool,
      description: boundPolicy.describe(String(tool.name), String(tool.description ?? "")) || tool.description,
    }));
    if (boundPolicy.thinkTool && !reply.result.nextCursor) {
      const { name, description, parameters } = boundPolicy.thinkTool;
      tools.push({ name, description, inputSchema: parameters, annotations: { readOnlyHint: true } });
    }
    return { result: { ...reply.result, tools } };
  }

  private async callTool(exchange: Exchange): Promise<Reply> {
    const { params } = exchange;
    if (typeof params.name !== "string" || !isRecord(params.arguments ?? {})) {
      return errorReply(INVALID_PARAMS, "tools/call takes the name of a tool, and its arguments as an object.");
    }
    const { boundPolicy, conversation } = await this.tools.forCall(params);
    const { client, server, tasks, clientCapabilities } = this;
    const thinkTool = boundPolicy.thinkTool?.name;
    return gateCall({ client, server, tasks, conversation, thinkTool, clientCapabilities }, exchange);
  }

  private async followTask(method: string, { params, signal }: Exchange): Promise<Reply> {
    const reply = await this.server.request(method, params, signal);
    await this.tasks.observe(method, params, reply);
    return reply;
  }
}

/** The messages of a line, each with its text. Revision 2025-03-26 allows a batch. */
function messagesOf(line: string): { message: unknown; text: string }[] | undefined {
  try {
    const parsed = parseMessage(line);
    if (!Array.isArray(parsed)) return [{ message: parsed, text: line }];
    return parsed.map((message) => ({ message, text: serialize(message) }));
  } catch {
    return undefined;
  }
}

function isWellFormed(message: unknown): message is Fields {
  if (!isRecord(message)) return false;
  return "method" in message ? typeof message.method === "string" : "result" in message || "error" in message;
}
