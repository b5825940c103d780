import { expect, test } from "vitest";
import { ToolSet } from "./tool-set.ts";

test("one set lists each agent's own tools, in the order written", () => {
  const set = new ToolSet(["pay", "get_*", "get_user"], "get_thought");
  const shop = ["get_order", "get_user", "get_thought", "pay"];
  const bank = ["get_balance", "transfer"];

  expect(set.list(shop)).toEqual(["pay", "get_order", "get_user"]);
  expect(set.list(bank)).toEqual(["pay", "get_balance", "get_user"]);
  expect(set.list(shop)).toEqual(["pay", "get_order", "get_user"]);
  expect(set.list()).toEqual(["pay", "get_*", "get_user"]);
});
