import { expect, it } from "vitest";
import { parsePolicy } from "./parse-policy.ts";

it.each([
  ['{ "*": "false", pay: "true" }', /line 2:24: failure\.pay: .*"\*" .*Move it/],
  ['{ "get_*": "false", "get_user*": "true" }', /failure\.get_user\*: .*"get_\*"/],
])("refuses a failure entry that can't apply as written: %s", (failure, expected) => {
  expect(() => parsePolicy(`version: 1\nfailure: ${failure}`)).toThrow(expected);
});

it("takes failure entries that overlap in part", () => {
  expect(() =>
    parsePolicy('version: 1\nfailure: { pay: "true", "p*": "true", "*_all": "true", "*": "true" }'),
  ).not.toThrow();
});
