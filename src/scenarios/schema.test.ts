import { expect, it } from "vitest";
import { readDocument } from "../documents/read-yaml.ts";
import { STEP_SCHEMAS } from "./schema.ts";

it("keeps every key of a call's arguments", () => {
  const { args } = readDocument(STEP_SCHEMAS.call, "{ call: pay, args: { __proto__: 1, constructor: 2 } }");
  expect(Object.keys(args)).toEqual(["__proto__", "constructor"]);
});

it("refuses arguments that are not a map", () => {
  expect(() => readDocument(STEP_SCHEMAS.call, "{ call: pay, args: [1] }")).toThrow(
    /args: Expected a map; found a list/,
  );
});
