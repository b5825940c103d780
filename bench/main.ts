import { describeMachine, formatTable, type Row } from "./harness/table.ts";

const MEASURES = ["decide"];

const asked = process.argv.slice(2);
const unknown = asked.filter((name) => !MEASURES.includes(name));
if (unknown.length > 0) {
  console.error(`There is no measure named ${unknown.join(" or ")}. The measures are: ${MEASURES.join(", ")}.`);
  process.exit(2);
}

// A tracer that the environment switches on would be timed, and would upload every run.
for (const name of Object.keys(process.env)) if (/^(LANGCHAIN|LANGSMITH)_/.test(name)) delete process.env[name];

const rows: Row[] = [];
for (const name of asked.length > 0 ? asked : MEASURES) {
  console.error(`Measuring ${name}...`);
  try {
    const { measure } = (await import(`./measures/${name}.ts`)) as { measure: () => Promise<Row[]> };
    rows.push(...(await measure()));
  } catch (error) {
    console.error(`The measure ${name} failed, and is left out of the table.`, error);
    process.exitCode = 1;
  }
}
if (rows.length > 0) console.log(`${describeMachine()}\n\n${formatTable(rows)}`);
