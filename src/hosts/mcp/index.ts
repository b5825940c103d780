export { type McpProxyOptions, runMcpProxy } from "./run-mcp-proxy.ts";
