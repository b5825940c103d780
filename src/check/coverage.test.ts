import { expect, it } from "vitest";
import { compilePolicy } from "../policy/compile-policy.ts";
import { check } from "./check.ts";
import { reportText } from "./report-text.ts";
import { toolEffect } from "./tool-effect.ts";

const checked = (policy, tools = ["get_order", "refund_order"]) =>
  check(compilePolicy({ version: 1, ...policy }), { tools });
const uncovered = (rule) =>
  checked({ rules: { rule } }).warnings.flatMap(({ code, tools }) => (code === "uncovered" ? tools : []));

it("lists each tool with its rules", () => {
  const rules = { look: { tools: "refund_*", after: "get_order" }, loop: { tools: "*", maxRepeats: 1, mode: "warn" } };
  expect(reportText(checked({ rules, readOnly: "get_order" }, ["get_order", "refund_order", "frobnicate"]))).toBe(
    `Coverage:
  get_order     read   loop (warn)
  refund_order  write  look, loop (warn)
  frobnicate    ?      loop (warn)

0 errors, 0 warnings`,
  );
});

it("does not pass an empty policy without a word, whatever the tools are called", () => {
  expect(checked({}).warnings).toMatchObject([{ code: "uncovered", tools: ["refund_order"] }]);
  expect(checked({}, ["a"]).warnings).toMatchObject([
    { message: "The policy has no rules, so every call is allowed." },
  ]);
});

it.each([
  { tools: "get_order", limit: 1 },
  { tools: "refund_order", limit: 1, mode: "warn" },
  { tools: "refund_order", first: "turn" },
  { tools: "*", maxRepeats: 1 },
])("warns of a write that has only %j", (rule) => {
  expect(uncovered(rule)).toEqual(["refund_order"]);
});

it.each([
  { tools: "refund_order", allow: true },
  { tools: "*", approve: true },
  { tools: "refund_*", noPii: true },
])("takes %j as a guard", (rule) => {
  expect(uncovered(rule)).toEqual([]);
});

it.each([
  ["read", "get_refund listOrders shop.order-get refund_status mcp__post__search directory_tree getHTTPStatus Read"],
  ["write", "refund_order delete_list mark_as_read get_or_create_user update_status check_in slack_post_message Bash"],
  ["unknown", "frobnicate weather 注文"],
])("takes these names for %s", (effect, names) => {
  expect(names.split(" ").filter((name) => toolEffect(name).effect !== effect)).toEqual([]);
});

it("believes annotations before names", () => {
  expect(toolEffect("get_next_job", { readOnlyHint: false })).toEqual({ effect: "write", isStated: true });
  expect(toolEffect("get_next_job", { destructiveHint: true })).toEqual({ effect: "write", isStated: true });
  expect(toolEffect("run_report", { readOnlyHint: true })).toEqual({ effect: "read", isStated: true });
});

it("believes the policy's readOnly before all", () => {
  const tools = [{ name: "run_report", annotations: { readOnlyHint: false } }];
  expect(checked({}, tools).coverage).toMatchObject([{ effect: "write" }]);
  expect(checked({ readOnly: "run_*" }, tools).coverage).toMatchObject([{ effect: "read" }]);
});
