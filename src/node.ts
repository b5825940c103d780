export { loadPolicy } from "./node/load-policy.ts";
