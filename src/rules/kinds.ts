import { isRecord } from "../json.ts";
import { AfterRule } from "./after.ts";
import { AllowRule } from "./allow.ts";
import { ApproveRule } from "./approve.ts";
import { FirstRule } from "./first.ts";
import { FollowedByRule } from "./followed-by.ts";
import { LimitRule } from "./limit.ts";
import { MaxRepeatsRule } from "./max-repeats.ts";
import { NoPiiRule } from "./no-pii.ts";
import { NotAfterRule } from "./not-after.ts";
import { OriginRule } from "./origin.ts";
import { ThinkRule } from "./think.ts";

/** Each kind of rule, by the key that a policy writes it with. */
export const KINDS = {
  after: AfterRule,
  notAfter: NotAfterRule,
  first: FirstRule,
  allow: AllowRule,
  limit: LimitRule,
  approve: ApproveRule,
  think: ThinkRule,
  followedBy: FollowedByRule,
  maxRepeats: MaxRepeatsRule,
  noPii: NoPiiRule,
  origin: OriginRule,
} as const;

export type Kind = keyof typeof KINDS;

/** Whether a rule, as written, calls for the think tool. */
export function wantsThinkTool(rule: unknown): boolean {
  if (!isRecord(rule)) return false;
  const follower = isRecord(rule.followedBy) ? rule.followedBy.tool : rule.followedBy;
  return rule.think !== undefined || [follower].flat().includes("think");
}
