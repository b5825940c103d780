import type { EnforceOptions, SteeringOptions } from "../../runtime/options.ts";

export interface GuardAgentOptions extends EnforceOptions, SteeringOptions {
  /** Lets refusals quote a rule's CEL in a streamed run, whose chunks usually go to a browser. Default: `false`. */
  readonly streamExpressions?: boolean | undefined;
}
