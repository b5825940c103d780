import fc from "fast-check";
import { marked } from "marked";
import { describe, expect, it } from "vitest";
import { textAfterTable } from "./find-table.ts";

const hasTable = (text, where) => (where === "end" ? textAfterTable(text) === "" : textAfterTable(text) !== undefined);

const TABLE = "| a | b |\n| - | - |\n| 1 | 2 |";
const prefixed = (prefix, text = TABLE) => text.replace(/^/gm, prefix);

describe("hasTable", () => {
  it.each([
    TABLE,
    `\uFEFF${TABLE.replaceAll("\n", "\r\n")}\r\n\r\n  `,
    "a | b\n:-- | --:\n1 | 2",
    "| a |\n|---|\n| 1 |",
    "| a \\| b | c |\n|-|-|\n| 1 | 2 |",
    `Summary:\n${TABLE}`,
    `\`\`\`\ncode\n\`\`\`\n${TABLE}`,
    prefixed("> "),
    `1. Sources\n\n${prefixed("    ")}`,
  ])("finds a table at the end of %j", (text) => {
    expect([hasTable(text, true), hasTable(text, "end")]).toEqual([true, true]);
  });

  it.each([
    `${TABLE}\n\nSo yes.`,
    `${TABLE}\nSo yes.`,
    `${TABLE}\n\n---`,
    `${TABLE}\n\n| a |\n|-|`,
    `${TABLE}\n# a | b`,
  ])("finds a table, but not at the end, in %j", (text) =>
    expect([hasTable(text, true), hasTable(text, "end")]).toEqual([true, false]),
  );

  it.each([
    "",
    "a | b is not a table",
    "| a | b |\n| - | - |",
    "| a | b |\n| - | - |\n|  |  |",
    "| a | b |\n| - | - |\nNothing to report.",
    "| a | b |\n| - | - |\n\n| 1 | 2 |",
    "| a | b |\n| - |\n| 1 | 2 |",
    "| a | b |\n| 1 | 2 |\n| 3 | 4 |",
    `\`\`\`markdown\n${TABLE}\n\`\`\``,
    `~~~\n\`\`\`\n${TABLE}`,
    `\`\`\`\`\n\`\`\`\n${TABLE}\n\`\`\`\``,
    `- \`\`\`\n${prefixed("  ")}`,
    prefixed("    "),
    prefixed("\t"),
    `<!--\n\n${TABLE}\n\n-->`,
  ])("finds none in %j", (text) => expect([hasTable(text, true), hasTable(text, "end")]).toEqual([false, false]));

  it("agrees with a Markdown renderer on random documents", () => {
    const { document } = fc.letrec((tie) => ({
      document: fc.array(tie("block"), { minLength: 1, maxLength: 3 }).map((blocks) => blocks.join("\n\n")),
      block: fc.oneof(
        { maxDepth: 3 },
        fc.constantFrom(TABLE, "a | b\n--|--\n1 | 2", "Text.", "a | b", "# Title", "***", "| a |\n|-|"),
        tie("document").map((text) => prefixed("> ", text)),
        tie("document").map((text) => `- Item\n\n${prefixed("  ", text)}`),
        tie("document").map((text) => `Code:\n\n${prefixed("    ", text)}`),
        tie("document").map((text) => `${"~".repeat(text.length + 3)}\n${text}\n${"~".repeat(text.length + 3)}`),
      ),
    }));
    fc.assert(
      fc.property(document, (text) => {
        const html = marked.parse(text);
        expect(hasTable(text, true)).toBe(html.includes("<tbody>"));
        expect(hasTable(text, "end")).toBe(/<\/tbody><\/table>(\s|<\/\w+>)*$/.test(html));
      }),
      { seed: 1, numRuns: 1000 },
    );
  });

  it.each([">", "- ", "- a\nb\n", "b\n", "|", "|-", "a|b\n", " ", "\\", "a`", "* ", "\n"])(
    "reaches the end of a megabyte of %j",
    (unit) => expect(hasTable(`${unit.repeat(1e6 / unit.length)}x\n\n${TABLE}`, "end")).toBe(true),
  );
});
