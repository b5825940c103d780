import { expect, it } from "vitest";
import { definePolicy } from "./define-policy.ts";
import { parsePolicy } from "./parse-policy.ts";

it.each([
  ['{ "*": "false", pay: "true" }', /line 2:26: failure\.pay: .*"\*" .*Move it/],
  ['{ "get_*": "false", "get_user*": "true" }', /failure\.get_user\*: .*"get_\*"/],
])("refuses a failure entry that can't apply as written: %s", (failure, expected) => {
  expect(() => parsePolicy(`version: 1\nfailure: ${failure}`)).toThrow(expected);
});

it("takes failure entries that overlap in part", () => {
  expect(() =>
    parsePolicy('version: 1\nfailure: { pay: "true", "p*": "true", "*_all": "true", "*": "true" }'),
  ).not.toThrow();
});

it("does not read rules or failures in a Map or a promise as none", () => {
  const rules = { never: { tools: "pay", limit: 0 } };
  for (const given of [new Map(Object.entries(rules)), Promise.resolve(rules)]) {
    expect(() => definePolicy({ version: 1, rules: given })).toThrow(/plain object/);
  }
  expect(() => definePolicy({ version: 1, failure: new Map([["pay", "true"]]) })).toThrow(/plain object/);
  expect(() => definePolicy({ version: 1, finish: new Map([["table", true]]) })).toThrow(/plain object/);
  expect(() => parsePolicy("version: 1\nrules: !!omap [never: { tools: pay, limit: 0 }]")).toThrow(/plain object/);
});

it("refuses a map literal with a key that CEL would drop", () => {
  const allow = "!(args.field in {'constructor': true})";
  expect(() => definePolicy({ version: 1, rules: { r: { tools: "set", allow } } })).toThrow(/Use a list/);
});
