import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { afterAll, expect, it } from "vitest";
import { loadCases } from "./read-cases.ts";

const folder = mkdtempSync(join(tmpdir(), "toolrail-cases-"));
afterAll(() => rmSync(folder, { recursive: true }));

function load(text) {
  writeFileSync(join(folder, "cases.yaml"), text);
  return loadCases(join(folder, "cases.yaml"));
}

const SHARED = `context: { a: 1, b: 1 }
expect: { first: x, never: y }
cases:
  - input: [one, two]
    context: { b: 2 }
    expect: { first: z }
`;

it("lays each case over the file's context and expectations, however the file was saved", () => {
  const expected = [{ input: ["one", "two"], context: { a: 1, b: 2 }, expect: { first: "z", never: "y" } }];
  expect(load(SHARED)).toEqual(expected);
  expect(load(`\ufeff${SHARED.replaceAll("\n", "\r\n\r\n")}`)).toEqual(expected);
});

it.each([
  ["cases:\n  - input: hi\n    expect: { frist: a }", /cases.yaml:3:15: .*Did you mean "first"/],
  ["cases:\n  - input: hi\n    expect: { sequence: [{ tool: a, arg: {} }] }", /:3:37: .*Did you mean "args"/],
  ["cases:\n  - input: hi", /:2:5: .*expects nothing/],
  ["cases:\n  - input: hi\n    expect: { attempted: {} }", /expects nothing/],
  ["cases:\n  - input: hi\n    expect: { sequence: [] }", /add exact: true/],
  ["cases:\n  - input: hi\n    expect: { first: a, exact: true }", /needs a sequence/],
  ["expect: { first: a }\ncases: [{ input: hi }, { input: hi }]", /:2:24: .*Another case is called "hi"/],
  ["cases:\n  - input: hi\n    expect: { answer: (paid }", /:3:\d+: .*not an RE2 regular expression/],
  ["expect: { claims: [{ tool: a, says: '[' }] }\ncases: [{ input: hi }]", /:1:\d+: .*not an RE2/],
  ["cases: []", /must not be empty/],
  ["", /Expected a map/],
])("refuses %j", (text, message) => {
  expect(() => load(text)).toThrow(message);
});
