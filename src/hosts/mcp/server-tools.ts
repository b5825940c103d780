import { canonicalJson } from "../../json.ts";
import { type Fields, fields } from "./json-rpc.ts";
import type { Peer } from "./peer.ts";
import type { Guard } from "./prepare-guard.ts";
import { envelopeOf } from "./revisions.ts";

interface Known extends Guard {
  readonly names: ReadonlySet<unknown>;
  readonly fingerprint: string;
}

const MOST_PAGES = 1000;

/** Keeps the policy bound to the server's tools, which only a connected server can list, and which may change. */
export class ServerTools {
  private readonly server: Peer;
  private readonly bind: (tools: readonly Fields[]) => Guard;
  private current: Promise<Known> | undefined;
  private last: Known | undefined;

  /** `bind` throws if the policy does not fit the tools. */
  constructor(server: Peer, bind: (tools: readonly Fields[]) => Guard) {
    this.server = server;
    this.bind = bind;
  }

  changed(): void {
    this.current = undefined;
  }

  /** A server need not announce a new tool, so a name that is not known is looked up again. */
  async forCall(params: Fields): Promise<Guard> {
    const cached = this.current;
    const known = await this.get(params);
    if (!cached || known.names.has(params.name)) return known;
    if (this.current === cached) this.changed();
    return this.get(params);
  }

  async forPage(params: Fields, page: Fields): Promise<Guard> {
    if (params.cursor !== undefined) return this.get(params);
    this.changed();
    return this.get(params, page);
  }

  private get(params: Fields, firstPage?: Fields): Promise<Known> {
    this.current ??= this.load(envelopeOf(params), firstPage).catch((error) => {
      this.changed();
      throw error;
    });
    return this.current;
  }

  private async load(envelope: Fields, firstPage: Fields | undefined): Promise<Known> {
    const tools = await listTools(this.server, envelope, firstPage);
    const fingerprint = canonicalJson(tools);
    if (this.last?.fingerprint !== fingerprint) {
      const guard = this.bind(tools);
      const names = new Set([...tools.map((tool) => tool.name), guard.boundPolicy.thinkTool?.name]);
      this.last = { ...guard, names, fingerprint };
    }
    return this.last;
  }
}

/** Every page of a server's tools. */
export async function listTools(server: Peer, envelope: Fields, firstPage?: Fields): Promise<Fields[]> {
  const page = async (params: Fields): Promise<Fields> => {
    const reply = await server.request("tools/list", params);
    if ("error" in reply) throw new Error(`The server did not list its tools: ${reply.error.message}`);
    return reply.result;
  };
  const pages = [firstPage ?? (await page(envelope))];
  for (let cursor = pages[0]?.nextCursor; cursor; cursor = pages.at(-1)?.nextCursor) {
    if (pages.length === MOST_PAGES) throw new Error(`The server's list of tools has more than ${MOST_PAGES} pages.`);
    pages.push(await page({ ...envelope, cursor }));
  }
  return pages.flatMap(toolsOf);
}

export function toolsOf({ tools }: Fields): Fields[] {
  return Array.isArray(tools) ? tools.map(fields) : [];
}
