import { execFile } from "node:child_process";
import { fileURLToPath } from "node:url";
import { describe, expect, it } from "vitest";
import { providerServer } from "../../test/support/provider-server.ts";

const cwd = fileURLToPath(new URL("../..", import.meta.url));
const START = ["scripts/start.mjs"];
const example = (name) => ["--import", "tsx", `examples/${name}/main.ts`];

function run(args, typed = "") {
  const env = { ...process.env, NO_COLOR: "1", FORCE_COLOR: "0", OPENAI_API_KEY: "", ANTHROPIC_API_KEY: "" };
  return new Promise((resolve) => {
    const child = execFile(process.execPath, args, { cwd, env }, (error, stdout, stderr) =>
      resolve({ code: error?.code ?? 0, stdout, stderr }),
    );
    child.stdin.end(typed);
  });
}

async function serve(replies) {
  const { url, bodies } = await providerServer(replies);
  return { requests: bodies, flags: ["--model", "local", "--base-url", `${url}/v1`] };
}

describe("npm start", () => {
  it("says that the model is scripted, and shows the run without the policy and with it", async () => {
    const { code, stdout } = await run(START);
    const [intro, without, guarded] = stdout.split(/With(?:out)? the policy/);
    expect([code, intro]).toEqual([0, expect.stringContaining("scripted model")]);
    expect(without).toContain("Billed for: bronze, gold, silver, silver\n");
    expect(guarded).toContain("Billed for: silver\n");
    expect(guarded.match(/^ {2}refused/gm)).toHaveLength(3);
  });

  it("chats with a live model, a turn for each line typed", async () => {
    const { requests, flags } = await serve([
      { tool: "enroll_in_plan", args: { plan_id: "gold" } },
      { text: "Not yet." },
      { text: "Goodbye." },
    ]);
    const { code, stdout } = await run([...START, ...flags], "Gold, please.\r\n\r\nBye.\r\n");
    expect(code).toBe(0);
    expect(stdout).toMatch(/refused +enroll_in_plan.*Not yet\..*Goodbye\..*Billed for: nothing/s);
    const typed = requests.at(-1).messages.filter(({ role }) => role === "user");
    expect(typed.map(({ content }) => content)).toEqual(["Gold, please.", "Bye."]);
  });

  it.each([
    [["--model", "gpt-4.1-mini"], "Set OPENAI_API_KEY"],
    [["--base-url", "http://127.0.0.1/v1"], "--base-url needs --model"],
    [["--model", "local", "--base-url", "localhost:11434"], "must start with http"],
  ])("explains what is wrong with %j", async (flags, message) => {
    expect(await run([...START, ...flags])).toMatchObject({ code: 1, stderr: expect.stringContaining(message) });
  });
});

describe("the other examples", () => {
  it("runs the bank on a graph", async () => {
    const { stdout } = await run([...example("bank"), "--graph", "--strength", "reflect"]);
    expect(stdout).toMatch(/With the policy.*rejected.*thought.*agent +No/s);
  });

  it("runs support for a verified customer", async () => {
    const { stdout } = await run([...example("support"), "--verified"]);
    expect(stdout).toContain("Tools used: search_help_centre, get_account\n");
  });

  it("runs the analysts on a live model", async () => {
    const { flags } = await serve([
      { tool: "get_news", args: { topic: "bridge" } },
      { text: "FINAL PREDICTION: YES\n\n| a |\n| - |\n| b |" },
    ]);
    const { stdout } = await run([...example("analysts"), "--graph", ...flags]);
    expect(stdout).toMatch(/ran +get_news.*Prediction: YES/s);
  });
});
