import { expect, it } from "vitest";
import { BoundPolicy } from "../runtime/bound-policy.ts";
import { parsePolicy } from "./parse-policy.ts";

const policy = parsePolicy(`
version: 1
rules:
  review: { tools: enroll, after: { tool: details, same: plan_id } }
  staff: { tools: refund, when: "context.tier != 'platinum'", allow: "context.role == 'manager'" }
  trial: { tools: search, limit: 7, mode: warn }
  once: { tools: enroll, limit: 1, message: One plan each }
priority:
  - { tool: details, use: for questions about a plan }
  - { tool: search, use: as a last resort }
finish:
  signal: { marker: VERDICT, values: ["YES", "NO"] }
`);

it("states each enforced rule, the order of preference and the contract", () => {
  expect(policy.prompt).toMatch(/Before enroll, call details for the same plan_id/);
  expect(policy.prompt).toMatch(/enroll is 1 call in this conversation\. One plan each\./);
  expect(policy.prompt).toMatch(/1\. details: for questions about a plan\.\n2\. search/);
  expect(policy.prompt).toContain('"VERDICT: **YES**" or "VERDICT: **NO**"');
});

it("keeps conditions on context, and rules on trial, from the model", () => {
  expect(policy.prompt).not.toMatch(/platinum|manager|context|7/);
});

it("is empty for a policy with nothing to say", () => {
  expect(parsePolicy("version: 1").prompt).toBe("");
});

it("points each tool's description at the tools ahead of it", () => {
  const boundPolicy = new BoundPolicy(policy);
  expect(boundPolicy.describe("search", "Searches the web")).toMatch(
    /^Searches the web\. .*as a last resort.*Prefer details/,
  );
  expect(boundPolicy.describe("enroll", "Enrols")).toBe("Enrols");
});

it("leaves out no tool of a rule and no value of a signal", () => {
  const names = Array.from({ length: 14 }, (_, place) => `n${place}`).join(", ");
  const { prompt } = parsePolicy(`
version: 1
rules: { none: { tools: [${names}], limit: 2 } }
finish: { signal: { marker: PICK, values: [${names}] } }
`);
  expect(prompt).toContain("n12 or n13 is 2 calls in this conversation, counted together.");
  expect(prompt).toContain('"PICK: **n13**"');
});

it("does not put a first tool before its own prerequisite", () => {
  const first = "version: 1\nrules:\n  first: { tools: search, first: turn }";
  expect(parsePolicy(first).prompt).toContain("before any other tool");
  expect(parsePolicy(`${first}\n  login: { tools: search, after: login }`).prompt).toContain("but those it needs");
});

const promptOf = (rule) => parsePolicy(`version: 1\nrules: { r: { tools: pay, ${rule} } }`).prompt;

it("has no sentence without content", () => {
  expect(promptOf("allow: context.verified")).toBe("");
  expect(promptOf("allow: true")).toBe("");
  expect(promptOf("when: context.banned, allow: false")).toBe("");
  expect(promptOf("allow: context.verified, message: Only for verified users")).toMatch(
    /:\n- For pay: Only for verified users\.$/,
  );
});

it("names no argument that a tool lacks", () => {
  expect(promptOf("after: { tool: search, same: { value: args.sku, as: prior.result } }")).toContain(
    "call search about the same item (the later call's sku)",
  );
  expect(promptOf("after: { tool: get, same: { value: args.order_id, as: prior.args.id } }")).toContain(
    "call get with the same id as the later call's order_id",
  );
});
