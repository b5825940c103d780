export { Replay } from "../../src/engine/replay.ts";
export { RuleIndex } from "../../src/engine/rule-index.ts";
export { parsePolicy } from "../../src/index.ts";
