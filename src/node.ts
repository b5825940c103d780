export { loadPolicy } from "./node/load-policy.ts";
export { type DecisionLogOptions, decisionLog } from "./observe/decision-log.ts";
