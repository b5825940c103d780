export { type CheckOptions, check } from "./check.ts";
export type { CheckFinding, CheckReport } from "./report.ts";
