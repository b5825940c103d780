import { describe, expect, it } from "vitest";
import { readSignal } from "./read-signal.ts";

const format = { marker: "FINAL PREDICTION", values: ["YES", "NO"] };
const read = (text, overrides = {}) => {
  const reading = readSignal(text, { ...format, ...overrides });
  return reading.status === "found" ? reading.value : reading.status;
};

describe("readSignal", () => {
  it.each([
    ["FINAL PREDICTION: **YES**", "YES"],
    ["**Final Prediction:** no.", "NO"],
    ["**Final** _prediction_ : `yes`", "YES"],
    ["FINAL PREDICTION：ＹＥＳ", "YES"],
    ["\uFEFFfinal\u00a0  prediction:no \r\nThe polls moved.", "NO"],
    ["Polls moved.\n\n## FINAL PREDICTION: **YES** given the trend", "YES"],
    ["## Final prediction\n\n**NO**\n", "NO"],
    ["FINAL PREDICTION - YES (70%)", "YES"],
    ["FINAL PREDICTION: YES - the polls moved", "YES"],
    ["FINAL PREDICTION: YES, no doubt", "YES"],
    ["FINAL PREDICTION: YES (70%), no doubt", "YES"],
    ["FINAL PREDICTION: YES (70%)\nNo.", "YES"],
    ["【FINAL PREDICTION】：YES", "YES"],
    ["【FINAL PREDICTION】NO", "NO"],
    ["**〔Final prediction〕** 『**NO**』", "NO"],
    ["FINAL PREDICTION: 《YES》", "YES"],
    ["FINAL PREDICTION: „YES“", "YES"],
    ['FINAL PREDICTION: "NO"', "NO"],
    ["FINAL PREDICTION: __NO__", "NO"],
    ["<b>FINAL PREDICTION: NO</b>", "NO"],
    ["| Final prediction | YES |", "YES"],
    ["FINAL PREDICTION: YES\nNo, the polls did not move.", "YES"],
    ["FINAL PREDICTION: YES\n\nFINAL PREDICTION: **yes**", "YES"],
    ["I must write FINAL PREDICTION: YES/NO.\nFINAL PREDICTION: NO", "NO"],
  ])("reads %j as %s", (text, value) => expect(read(text)).toBe(value));

  it.each([
    "",
    "YES",
    "FINAL PREDICTION:",
    "I will end with FINAL PREDICTION: **YES/NO**",
    "FINAL PREDICTION: **YES** / **NO**",
    "FINAL PREDICTION: **YES** or **NO**",
    "FINAL PREDICTION: YES or NO",
    "FINAL PREDICTION: YES (or NO)",
    "FINAL PREDICTION: [YES|NO]",
    "FINAL PREDICTION: 【YES】/【NO】",
    "FINAL PREDICTION: YES, NO or MAYBE",
    "FINAL PREDICTION: **YES** and **NO**",
    "FINAL PREDICTION: **YES** or FINAL PREDICTION: **NO**",
    'Write "FINAL PREDICTION: YES" or "FINAL PREDICTION: NO".',
    "FINAL PREDICTION:\n* YES\n* NO",
    "FINAL PREDICTION\n- YES\n- NO",
    "FINAL PREDICTION: No clear winner",
    "FINAL PREDICTION: No *clear* winner",
    "FINAL PREDICTION: No-one knows",
    "FINAL PREDICTION: NO_IDEA",
    "FINAL PREDICTION: not YES",
    "FINAL PREDICTION: NOTHING",
    "~~FINAL PREDICTION: YES~~",
    "SEMIFINAL PREDICTION: YES",
  ])("finds no signal in %j", (text) => expect(read(text)).toBe("absent"));

  it("takes neither of two different values", () => {
    expect(read("FINAL PREDICTION: YES\nFINAL PREDICTION: NO")).toBe("conflicting");
  });

  it.each([
    "YES (if it rains) / NO (if it is dry)",
    "**YES** (if it rains) or **NO** otherwise",
    "YES (60%), NO (40%)",
    "YES（下雨）；NO（晴天）",
  ])("reads %j as two values", (values) => expect(read(`FINAL PREDICTION: ${values}`)).toBe("conflicting"));

  it("wants only decoration before a signal at the start", () => {
    expect(read("\n> ## **FINAL PREDICTION: NO**\n\nBecause.", { at: "start" })).toBe("NO");
    expect(read("Well.\nFINAL PREDICTION: NO", { at: "start" })).toBe("misplaced");
    expect(read("Well.", { at: "start" })).toBe("absent");
  });

  it.each([
    ["Verdict:", ["Strong buy", "Buy"], "**VERDICT**: strong  **BUY**", "Strong buy"],
    ["FINAL_CALL", ["NO", "NO_TRADE"], "FINAL\\_CALL: no\\_trade", "NO_TRADE"],
    ["Grade", ["A", "A+", "A*"], "Grade: A+", "A+"],
    ["Grade", ["A", "A+", "A*"], "Grade: A", "A"],
    ["Score", ["1", "-1"], "Score -1", "-1"],
    ["Score", ["1", "2"], "Score: -1", "absent"],
    ["Score", ["1", "2"], "Score: 1.5", "absent"],
    ["Result (final)", ["N/A", "OK"], "result (final): n/a", "N/A"],
    ["####", ["done"], "#### DONE", "done"],
    ["最终预测", ["是", "否"], "我的最终预测：**是**。", "是"],
    ["最终预测", ["是", "否"], "最终预测：是否上涨", "absent"],
    ["Größe", ["groß"], "GRÖSSE: GROSS", "groß"],
  ])("with the marker %j and the values %j, reads %j as %s", (marker, values, text, expected) => {
    expect(read(text, { marker, values })).toBe(expected);
  });

  it.each(["*", " ", "\n", "FINAL ", "FINAL PREDICTION: ", "FINAL PREDICTION: YES or NO ", "\u0301\u0316"])(
    "reaches the end of a megabyte of %j",
    (unit) => expect(read(`FINAL PREDICTION${unit.repeat(1e6 / unit.length)}.\nFINAL PREDICTION: NO`)).toBe("NO"),
  );
});
