export type { TraceSource as AuditSource } from "../traces/input/open-sources.ts";
export { type AuditOptions, audit } from "./audit.ts";
export type { AuditReport, Violation } from "./report/entries.ts";
