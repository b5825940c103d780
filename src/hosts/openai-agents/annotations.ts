import type { MCPServer } from "@openai/agents-core";
import type { Annotations } from "../../expressions/expression.ts";
import { isRecord } from "../../json.ts";

/** The SDK drops an MCP tool's annotations, so the servers are asked. By the names that the SDK may give each tool. */
export async function annotationsByName(servers: readonly MCPServer[]): Promise<Map<string, Annotations>> {
  const found = new Map<string, Annotations>();
  for (const server of servers) {
    for (const tool of await server.listTools()) {
      const { name, annotations } = tool as { name: string; annotations?: unknown };
      const prefixed = `mcp_${trimmed(server.name)}__${trimmed(name)}`;
      for (const spelling of [name, prefixed]) {
        const key = spelling.replace(/[^a-z\d]/gi, "_");
        // A `toolFilter` may pick between two servers' tools of one name, and either's word could be the wrong one.
        found.set(key, !found.has(key) && isRecord(annotations) ? annotations : {});
      }
    }
  }
  return found;
}

function trimmed(name: string): string {
  return name.replace(/^[^a-z\d]+|[^a-z\d]+$/gi, "");
}
