// A process of the fleet in src/stores/fleet.test.ts. Its side effect is a line in the ledger file.
import { once } from "node:events";
import { appendFileSync } from "node:fs";
import { definePolicy, openConversation } from "../../src/index.ts";

const { location, ledger, policy: source, race, retry, crash } = JSON.parse(process.argv[2]);
const policy = definePolicy(source);
const options = { timeoutMs: 100_000 };
const store = location.startsWith("postgres")
  ? (await import("../../src/stores/postgres.ts")).postgresStore(location, options)
  : location.endsWith("/")
    ? (await import("../../src/stores/file-store.ts")).fileStore(location, options)
    : (await import("../../src/stores/sqlite.ts")).sqliteStore(location, options);

const record = (invoice) => appendFileSync(ledger, `${invoice}\n`);
const die = () => process.kill(process.pid, "SIGKILL");
const tell = (message) => new Promise((resolve) => process.send(message, resolve));

async function pay(id, invoice, stepId, execute = record) {
  const conversation = openConversation(policy, { tools: ["pay"], store, id });
  const step = await conversation.step([{ tool: "pay", args: { invoice } }], { id: stepId });
  const { status, decision } = await step.run(0, () => execute(invoice));
  await step.end();
  return status === "refused" ? decision.rules.join() : status;
}

if (race) {
  await store.unsettled();
  const go = once(process, "message");
  await tell("ready");
  await go;
  const outcomes = [];
  const lanes = Array.from({ length: 5 }, async () => {
    for (let invoice = race.pop(); invoice; invoice = race.pop()) outcomes.push(await pay(invoice, invoice));
  });
  await Promise.all(lanes);
  await tell(outcomes);
}
if (retry) {
  // As a framework that replays the step, as a model that tries again, and as a user who starts a new chat.
  await tell([await pay(retry, retry, "first"), await pay(retry, retry, "second"), await pay(`new ${retry}`, retry)]);
}
if (crash) {
  await pay(crash.invoice, crash.invoice, "first", (invoice) => {
    if (crash.afterEffect) record(invoice);
    die();
  });
}
await store.close();
process.disconnect();
