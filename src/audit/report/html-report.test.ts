import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import type { Browser } from "playwright-core";
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from "vitest";
import { chromiumPath, launchChromium } from "../../../test/support/chromium.ts";
import { hasSharedTraces, sharedTrace } from "../../../test/support/shared.ts";
import { definePolicy } from "../../index.ts";
import { loadPolicy } from "../../node.ts";
import { audit } from "../index.ts";

describe.skipIf(chromiumPath === undefined)("the page, in Chromium", () => {
  let browser: Browser;
  let folder: string;
  beforeAll(async () => {
    folder = mkdtempSync(join(tmpdir(), "toolrail-test-"));
    browser = await launchChromium();
  });
  afterAll(async () => {
    await browser?.close();
    rmSync(folder, { recursive: true });
  });

  /** Every test also checks that the page loads nothing else, and that its script runs without a fault. */
  async function open(policy, sources, hash = "") {
    const html = join(folder, "audit.html");
    await audit(policy, sources, { html });
    const page = await browser.newPage();
    const [requests, faults] = [[], []];
    page.on("request", (request) => requests.push(request.url()));
    page.on("pageerror", (error) => faults.push(error));
    page.on("console", (message) => faults.push(message.text()));
    onTestFinished(async () => {
      await page.close();
      expect(faults).toEqual([]);
      expect(requests).toHaveLength(1);
    });
    await page.goto(pathToFileURL(html) + hash);
    return page;
  }
  const example = () => open(loadPolicy("examples/audit/policy.yaml"), "examples/audit/conversations.jsonl");
  const listed = async (page) =>
    (await page.locator("nav a:visible span").allInnerTexts()).map((title) => Number(title.split(" ")[1]));
  const ban = definePolicy({ version: 1, rules: { never: { tools: "*", allow: "false" } } });

  test("shows the facts that a rule read, as text", async () => {
    const policy = definePolicy({
      version: 1,
      facts: { order: { from: "look", key: "id" } },
      rules: { open: { tools: "pay", allow: "order[args.id].status == 'open'" } },
    });
    const messages = ["look", "pay"].flatMap((name) => [
      { role: "assistant", tool_calls: [{ id: name, function: { name, arguments: '{"id":"A"}' } }] },
      { role: "tool", tool_call_id: name, content: '{"status":"<b>shut</b>","note":"not read"}' },
    ]);
    const page = await open(policy, { name: "run", data: { messages } });
    expect(await page.locator(".facts:visible pre").innerText()).toBe('order["A"] = {"status":"<b>shut</b>"}');
  });

  test("charts violations by rule, and names what was not checked", async () => {
    const page = await example();
    expect(await page.locator("#chart .count").allInnerTexts()).toEqual(["4", "2", "1", "1", "1"]);
    const widths = await page.$$eval(".bar i:first-child", (bars) => bars.map((bar) => bar.offsetWidth));
    expect(widths[0] / widths[1]).toBeCloseTo(2, 1);
    expect(await page.innerText("#not-checked")).toContain("approve-large-refunds");
  });

  test("filters by rule, by text, and by whether a conversation is clean", async () => {
    const page = await example();
    expect(await listed(page)).toEqual([1, 2, 4, 5, 6, 7, 9]);
    await page.click("#chart [value=refund-at-most-the-total]");
    expect(await listed(page)).toEqual([2, 7]);
    expect(await page.innerText("section:visible h2")).toContain("ticket-103");
    await page.click("#chart [value=refund-at-most-the-total]");
    await page.fill("#search", "Send_Voucher");
    expect(await listed(page)).toEqual([5]);
    await page.check("#clean");
    expect(await listed(page)).toEqual([3, 5]);
    await page.fill("#search", "no such words");
    expect(await page.locator("section:visible").count()).toBe(0);
  });

  test("shows the offending call, the evidence and the refusal", async () => {
    const page = await example();
    await page.click("nav a:has-text('ticket-110')");
    const finding = page.locator("section:visible .violation");
    expect(await finding.locator("summary").innerText()).toContain('refund_order({"order_id":"A-1010","amount":75})');
    expect(await finding.locator(".evidence").innerText()).toContain('"status": "returned and refunded"');
    expect(await finding.locator("blockquote").innerText()).toContain("refund_order was not run. Only an order");
    await finding.locator(".evidence a").click();
    expect(await page.innerText("section:visible details[open]")).toContain("get_order");
  });

  test("keeps trace text as text", async () => {
    const text = `"'></pre></section></script><!-- <img src="x.png"><script>document.title = 1</script> &amp;`;
    const messages = [
      { role: "user", content: text },
      { role: "assistant", content: text, tool_calls: [{ id: "a", name: text, args: { [text]: text } }] },
      { role: "tool", tool_call_id: "a", content: text },
    ];
    const page = await open(ban, [
      { name: text, data: { id: text, messages } },
      { name: text, data: { [text]: 1 } },
    ]);
    expect(await page.innerText(".user p")).toBe(text);
    expect(await page.innerText("#errors")).toContain(text);
    expect(await page.locator("img, script").count()).toBe(1);
    expect(await page.title()).toBe("Audit");
  });

  test("says how many conversations did not fit", async () => {
    const page = await open(ban, { name: "many", data: Array(503).fill([{ role: "user", content: "Hello" }]) });
    expect(await page.innerText("#left-out")).toContain("3 clean ones");
    expect(await page.innerText("#shown")).toBe("Showing 500 of 500");
  });

  test.skipIf(!hasSharedTraces)("opens a link into 200 real conversations at the offending call", async () => {
    const policy = loadPolicy(sharedTrace("policies/airline.yaml"));
    const page = await open(policy, sharedTrace("runs/tau1-airline-gpt-4o.json"), "#c34");
    expect(await page.innerText("#shown")).toBe("Showing 23 of 200");
    const box = await page.locator("section:visible .violation").boundingBox();
    expect(box.y).toBeGreaterThan(0);
    expect(box.y).toBeLessThan(page.viewportSize().height / 2);
  });
});
