import { importEngine } from "../harness/built.ts";
import { type Contender, race } from "../harness/race.ts";
import { formatNumber, formatTime, type Row } from "../harness/table.ts";

const TOOLS = ["get_order", "get_user", "get_plan", "refund", "cancel"];
const DECISIONS = 1000;
const MANY = 2000;

const WHERE = `
rules:
  covered: { tools: refund, after: { tool: get_order, same: id, where: args.amount <= prior.result.most } }`;
const JOIN = `
facts:
  order: { from: get_order, key: id }
  profile: { from: get_user, key: id }
  plan: { from: get_plan, key: id }
rules:
  covered: { tools: refund, allow: "args.amount <= plan[profile[order[args.id].user].plan].most" }`;
const BESIDE = `${WHERE}
  own: { tools: cancel, allow: "order[args.id].user == me" }
facts:
  order: { from: get_order, key: id }
let:
  me: context.user`;

/** The engine alone, after so many lookups of each kind: one step with one refund, for each of the latest ten in turn. */
async function decisions(policy: string, entries: number): Promise<Contender> {
  const { parsePolicy, Replay, RuleIndex } = await importEngine();
  const replay = new Replay(new RuleIndex(parsePolicy(`version: 1${policy}`), { tools: TOOLS }));
  for (let id = 0; id < entries; id++) {
    const ending = { output: JSON.stringify({ user: `${id}`, plan: `${id}`, most: 100 }) };
    replay.step(TOOLS.slice(0, 3).map((tool) => ({ tool, args: { id: `${id}` }, ending })));
  }
  const steps = Array.from({ length: 10 }, (_, back) => [
    { tool: "refund", args: { id: `${entries - 1 - back}`, amount: 50 }, ending: { output: "ok" } },
  ]);
  return {
    run() {
      for (let count = 0; count < DECISIONS; count++) {
        const [decision] = replay.step(steps[count % steps.length] ?? []).decisions;
        if (decision?.verdict !== "allow") throw new Error(`Refused: ${decision?.message}`);
      }
      return DECISIONS;
    },
  };
}

export const contenders = {
  where: () => decisions(WHERE, 10),
  beside: () => decisions(BESIDE, 10),
  join: () => decisions(JOIN, 10),
  joinOfMany: () => decisions(JOIN, MANY),
};

export async function measure(): Promise<Row[]> {
  const { where, beside, join, joinOfMany } = await race(import.meta.url, contenders);
  const [cost, growth] = [join.median / where.median, joinOfMany.median / join.median];
  return [
    { measure: "Decide and record a call under `after` with `where`: the engine alone", figure: formatTime(where) },
    {
      measure: "The same where only another tool's rule reads facts",
      figure: formatTime(beside),
      ratio: `${formatNumber(beside.median / where.median)}× with none`,
      target: { text: "at most 1.2×", met: beside.median / where.median <= 1.2 },
    },
    {
      measure: "The same under a join of three facts",
      figure: formatTime(join),
      ratio: `${formatNumber(cost)}× \`after\``,
      target: { text: "at most 2×", met: cost <= 2 },
    },
    {
      measure: "The same after 2,000 lookups of each fact",
      figure: formatTime(joinOfMany),
      ratio: `${formatNumber(growth)}× that after 10`,
      target: { text: "at most 1.2×", met: growth <= 1.2 },
    },
  ];
}
