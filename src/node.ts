export { loadPolicy } from "./node/load-policy.ts";
export { type DecisionLogOptions, decisionLog } from "./observe/decision-log.ts";
export { fileStore } from "./stores/file-store.ts";
