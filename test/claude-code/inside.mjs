// The first program in the closed set-up. See closed-setup.ts.
import { networkInterfaces } from "node:os";

if (Object.keys(networkInterfaces()).join() !== "lo") throw new Error("This must run with loopback alone.");

const waiting = [];
process.on("message", ({ id, value }) => waiting[id](value));
const ask = (name, ...args) => new Promise((resolve) => process.send({ id: waiting.push(resolve) - 1, name, args }));

const { run } = await import(`./${process.argv[2]}`);
const result = await run(await ask("job"), ask);
process.send({ result }, () => process.exit(0));
