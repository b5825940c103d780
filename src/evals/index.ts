export type { EvalAgent, TrialSetup } from "./agent.ts";
export type { EvalCase } from "./cases.ts";
export { loadCases } from "./read-cases.ts";
export type { EvalMode, EvalReport, Trial } from "./report.ts";
export { type EvalOptions, runEvals } from "./run-evals.ts";
