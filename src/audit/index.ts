export { type AuditOptions, audit } from "./audit.ts";
export type { AuditSource } from "./input/open-sources.ts";
export type { AuditReport, Violation } from "./report/entries.ts";
