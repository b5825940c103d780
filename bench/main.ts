import { type Contenders, race } from "./harness/race.ts";
import { describeMachine, formatTable, formatTime, type Row } from "./harness/table.ts";

const MEASURES = [
  "decide",
  "growth",
  "facts",
  "agent",
  "agent-in-turn",
  "sdks",
  "state",
  "audit",
  "claims",
  "load",
  "hook",
  "package",
];

interface Measure {
  measure(): Promise<Row[]>;
  readonly contenders?: Contenders<string>;
}

/** `decide` runs a measure, and `decide:engine` one of its contenders alone, as for a profile. */
async function run(request: string): Promise<Row[]> {
  const [name, only] = request.split(":");
  const url = new URL(`measures/${name}.ts`, import.meta.url).href;
  const { measure, contenders = {} }: Measure = await import(url);
  if (only === undefined) return measure();
  if (!Object.hasOwn(contenders, only)) {
    stop(`${name} has no contender named ${only}. It has: ${Object.keys(contenders).join(", ") || "none"}.`);
  }
  const times = await race(url, { [only]: contenders[only] });
  return Object.values(times).map((time) => ({ measure: `${request}, CPU time`, figure: formatTime(time) }));
}

function stop(message: string): never {
  console.error(message);
  process.exit(2);
}

const requests = process.argv.length > 2 ? process.argv.slice(2) : MEASURES;
const unknown = requests.find((request) => !MEASURES.includes(request.split(":")[0] ?? ""));
if (unknown !== undefined) stop(`There is no measure named ${unknown}. The measures are: ${MEASURES.join(", ")}.`);

// A tracer that the environment switches on would be timed, and would upload every run.
for (const name of Object.keys(process.env)) if (/^(LANGCHAIN|LANGSMITH)_/.test(name)) delete process.env[name];
Object.assign(process.env, { MASTRA_TELEMETRY_DISABLED: "1", MASTRA_OFFLINE: "true" });

const rows: Row[] = [];
for (const request of requests) {
  console.error(`Measuring ${request}...`);
  try {
    rows.push(...(await run(request)));
  } catch (error) {
    console.error(`The measure ${request} failed, and is left out of the table.`, error);
    process.exitCode = 1;
  }
}
if (rows.length > 0) console.log(`${describeMachine()}\n\n${formatTable(rows)}`);
