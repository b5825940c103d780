import { fileURLToPath } from "node:url";
import { loadPolicy } from "toolrail/node";
import { describe, expect, it } from "vitest";
import { carelessScript } from "../shared/careless-script.ts";
import { send } from "../shared/chat.ts";
import { call, ScriptedModel } from "../shared/scripted-model.ts";
import { supportAgent } from "./agent.ts";
import { supportGraph } from "./graph.ts";
import { PRIORITIES, selectByKeyword } from "./scripts.ts";

const { hard, soft, select } = PRIORITIES;
const helpCentre = (query) => call("search_help_centre", { query });
const web = call("web_search", { query: "console error" });

describe.each([
  ["createAgent", supportAgent],
  ["StateGraph", supportGraph],
])("support on %s", (_, build) => {
  async function play(
    { file, user, moves },
    { script = carelessScript(moves), verified = false, selector, turns = 1 } = {},
  ) {
    const policy = file && loadPolicy(fileURLToPath(new URL(file, import.meta.url)));
    const model = new ScriptedModel(script);
    const { agent, ran } = build({ model, policy, options: { selector } });
    for (let turn = 0; turn < turns; turn++) await send(agent, user, { context: { verified } });
    return { requests: model.requests, used: ran.map(({ tool }) => tool) };
  }

  it("without a policy, goes to the web first and reads the account of a stranger", async () => {
    expect((await play({ ...hard, file: undefined })).used).toEqual(["web_search", "get_account", "web_search"]);
  });

  it("with a soft order, tells the model and refuses nothing", async () => {
    const { requests, used } = await play(soft);
    expect(requests[0].system).toMatch(/search_help_centre.*get_account.*web_search/s);
    expect(requests[0].tools.at(-1).description).toMatch(/^Search the public web.*search_help_centre/s);
    expect(used).toEqual(["web_search", "get_account", "web_search"]);
  });

  it("with a hard order, uses only the help centre, and never shows the account tool", async () => {
    const { requests, used } = await play(hard);
    expect(used).toEqual(["search_help_centre"]);
    expect(requests.flatMap(({ toolNames }) => toolNames)).not.toContain("get_account");
  });

  it("forces the help centre on each turn's first step only", async () => {
    const turn = [helpCentre("red light"), "Check the cable."];
    const { requests } = await play(hard, { script: [...turn, ...turn], turns: 2 });
    expect(requests.map(({ toolChoice }) => toolChoice !== undefined)).toEqual([true, false, true, false]);
  });

  it("opens the account to a verified customer, and the web when there is no article", async () => {
    const script = [helpCentre("console error"), call("get_account"), web, "Update the firmware."];
    const { used } = await play(hard, { script, verified: true });
    expect(used).toEqual(["search_help_centre", "get_account", "web_search"]);
  });

  it("offers only the group that the application's selector picks, and `always`", async () => {
    const { requests, used } = await play(select, { selector: selectByKeyword, verified: true });
    expect(requests[0].toolNames).toEqual(["search_help_centre", "get_account"]);
    expect(used).toEqual(["search_help_centre"]);
  });

  it("with no selector, asks the agent's model once a turn", async () => {
    const { requests } = await play(select, { script: ['["outside"]', web, "Update the firmware."], verified: true });
    const offered = ["search_help_centre", "web_search"];
    expect(requests.map(({ toolNames }) => toolNames)).toEqual([[], offered, offered]);
  });
});
