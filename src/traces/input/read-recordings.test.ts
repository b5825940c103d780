import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { gzipSync } from "node:zlib";
import fc from "fast-check";
import { describe, expect, onTestFinished, test } from "vitest";
import { readOutline, streamOf } from "../../../test/support/read-outline.ts";

const said = (content) => ({ messages: [{ role: "user", content }] });
const line = (content) => JSON.stringify(said(content));
const read = (text, size) => readOutline(streamOf(text, size));
const AB = [["user: a"], ["user: b"]];

describe("layouts", () => {
  test.each([
    ["JSON Lines", `${line("a")}\n${line("b")}\n`],
    ["no last newline", `${line("a")}\n${line("b")}`],
    ["CRLF, a BOM and blank lines", `\uFEFF\r\n${line("a")}\r\n\r\n  \r\n\uFEFF${line("b")}\r\n`],
    ["a list", JSON.stringify([said("a"), said("b")])],
    ["an indented list with a BOM", `\uFEFF${JSON.stringify([said("a"), said("b")], null, 2)}`],
    ["a list with an item a line", `[\n${line("a")},\n${line("b")}\n]`],
    ["a list of lists", JSON.stringify([said("a").messages, said("b").messages])],
    ["a bare list a line", `${JSON.stringify(said("a").messages)}\n${JSON.stringify(said("b").messages)}`],
    ["indented documents in a row", `${JSON.stringify(said("a"), null, 2)}\n${JSON.stringify(said("b"), null, 2)}`],
    ["a named list", JSON.stringify({ note: ["]"], conversations: [said("a"), said("b")] }, null, 1)],
  ])("%s", async (_, text) => {
    expect(await read(text)).toMatchObject({ conversations: AB, indexes: [0, 1], errors: [] });
  });

  test("one message a line is one conversation", async () => {
    const text = '{"role":"user","content":"a"}\n{"role":"assistant","content":"b"}\n';
    expect((await read(text)).conversations).toEqual([["user: a", "answer: b"]]);
  });

  test("an empty conversation keeps its number", async () => {
    expect((await read(`[]\n${line("a")}`)).conversations).toEqual([[], ["user: a"]]);
  });

  test("any text survives any chunking, in any layout", async () => {
    const text = fc.string({ unit: fc.constantFrom('"', "\\", "]", "}", ",", "\n", "é", "😀", "[", "a") });
    const padding = "x".repeat(300_000);
    const layouts = [
      (items) => items.map((item) => JSON.stringify(item)).join("\n"),
      (items) => JSON.stringify(items),
      (items) => JSON.stringify({ simulations: items }, null, 2),
    ];
    const property = fc.asyncProperty(
      fc.array(text),
      fc.nat(2),
      fc.integer({ min: 1, max: 9 }),
      async (texts, n, size) => {
        const bytes = Buffer.from(layouts[n]([padding, ...texts].map(said)));
        async function* stream() {
          yield bytes.subarray(0, padding.length);
          const reused = Buffer.alloc(size);
          for (let at = padding.length; at < bytes.length; at += size)
            yield reused.subarray(0, bytes.copy(reused, 0, at));
        }
        const { conversations, errors } = await readOutline({ name: "text", stream: stream() });
        expect(errors).toEqual([]);
        expect(conversations.slice(1)).toEqual(texts.map((text) => [`user: ${text}`]));
      },
    );
    await fc.assert(property, { seed: 1, numRuns: 60 });
  });
});

describe("bad input", () => {
  test.each([
    ["cut off", '{"messages":[{"role":"us', /^2: not valid JSON/],
    ["not JSON", "oops", /^2: not valid JSON/],
    ["of no known format", '{"level":"info"}', /^2: unknown format: .* "level"/],
    ["a number", "7", /^2: expected a conversation, and found a number/],
  ])("a line that is %s is reported, and renumbers no other", async (_, bad, error) => {
    const outline = await read(`${line("a")}\n${bad}\n${line("b")}\n`);
    expect(outline).toMatchObject({ conversations: AB, indexes: [0, 2], errors: [expect.stringMatching(error)] });
  });

  test.each(['{"messages":[{"role":"us', '{"messages":[', "oops"])("so is a first line %s", async (bad) => {
    const outline = await read(`${bad}\n${line("a")}\n${line("b")}\n`);
    expect(outline).toMatchObject({ conversations: AB, errors: [expect.stringMatching(/^1: not valid JSON/)] });
  });

  test("a bad item of a list is named by line and place", async () => {
    const outline = await read(`[\n${line("a")},\n{"messages":\n[1 2]},\n${line("b")}\n]`);
    expect(outline).toMatchObject({ conversations: AB, errors: [expect.stringMatching(/^4: \[1\]: not valid JSON/)] });
  });

  test("a list that is cut off keeps its whole items", async () => {
    const outline = await read(`[${line("a")},${line("b")},{"mess`);
    expect(outline).toMatchObject({ conversations: AB, errors: [expect.stringMatching(/^1: \[2\]: .*file ends/)] });
  });

  test.each([
    ["nothing", "", "it holds no conversation"],
    ["an empty list", "[]", "it holds no conversation"],
    ["other JSON", '{"name":"app"}', "unknown format"],
    ["UTF-16", Buffer.from(`\uFEFF${line("a")}`, "utf16le"), "not UTF-8"],
    ["gzip", gzipSync(line("a")), "Unpack it"],
    ["deep nesting", `${"[".repeat(100_000)}${"]".repeat(100_000)}`, "not a message"],
  ])("a file of %s is an error", async (_, text, error) => {
    expect(await read(text)).toMatchObject({ conversations: [], errors: [expect.stringContaining(error)] });
  });

  test("a conversation over the limit costs only itself", async () => {
    const outline = await read(`${line("a")}\n${line("x".repeat(33 * 2 ** 20))}\n${line("b")}`);
    expect(outline).toMatchObject({ conversations: AB, errors: [expect.stringMatching(/^2: .*limit of 32 MB/)] });
  });

  test("a flood of bad lines is counted, not listed", async () => {
    const { errors } = await read(`${line("a")}\n${"oops\n".repeat(50)}`);
    expect(errors).toHaveLength(21);
    expect(errors.at(-1)).toBe("30 more errors are not shown");
  });
});

test("a folder is read in natural order, at any depth, and must hold a trace", async () => {
  const folder = mkdtempSync(join(tmpdir(), "toolrail-test-"));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  expect((await readOutline(folder)).errors).toEqual(["this folder has no .json, .jsonl or .ndjson file"]);
  expect((await readOutline(join(folder, "absent"))).errors).toEqual(["no such file or folder"]);
  mkdirSync(join(folder, "day"));
  writeFileSync(join(folder, "day", "run10.JSONL"), line("b"));
  writeFileSync(join(folder, "day", "run9.json"), line("a"));
  writeFileSync(join(folder, "notes.txt"), "oops");
  expect(await readOutline(folder)).toMatchObject({ conversations: AB, errors: [] });
});
