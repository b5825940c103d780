import { expect, onTestFinished, test } from "vitest";
import { Groups } from "./groups.ts";

test("interleaved items come back from disk in their groups, in order, up to a size", () => {
  const groups = new Groups();
  onTestFinished(() => groups.close());
  const items = Array.from({ length: 3000 }, (_, index) => ({ index, text: "é".repeat(500) }));
  for (const item of items) groups.add("cba"[item.index % 3], item, 1000);
  const every = (rest) => items.filter(({ index }) => index % 3 === rest);
  expect([...groups.keys()]).toEqual(["c", "b", "a"]);
  expect(groups.read(["a", "c"], 2.1e6)).toEqual([every(2), every(0)]);
  expect(groups.read(["a", "c"], 1.9e6)).toBeUndefined();
});
