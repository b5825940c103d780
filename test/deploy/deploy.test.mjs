// Installs the packed package here, builds this app for each platform, and sends it requests on the loopback interface.
import assert from "node:assert/strict";
import { execFileSync, spawn, spawnSync } from "node:child_process";
import { randomUUID } from "node:crypto";
import { once } from "node:events";
import { cpSync, mkdirSync, mkdtempSync, readdirSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { createServer } from "node:net";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { after, before, describe, it } from "node:test";
import { setTimeout } from "node:timers/promises";
import { build } from "esbuild";
import workerd from "workerd";

const HERE = import.meta.dirname;
const DATABASE_URL = process.env.TOOLRAIL_TEST_POSTGRES_URL;
const env = { ...process.env, NEXT_TELEMETRY_DISABLED: "1", DATABASE_URL };
const scratch = mkdtempSync(join(tmpdir(), "toolrail-deploy-"));
const servers = [];
const ALLOWED = ["A1", "git status"];
const STORES = [
  ["sqlite", {}],
  ["postgres", { skip: !DATABASE_URL && "run this with scripts/with-postgres.sh" }],
];

before(() => {
  execFileSync("npm", ["pack", "--silent", "--pack-destination", scratch], { cwd: join(HERE, "../..") });
  const install = ["install", "--silent", "--no-save", "--prefer-offline", "--ignore-scripts"];
  execFileSync("npm", [...install, join(scratch, readdirSync(scratch)[0])], { cwd: HERE });
});

after(() => {
  for (const server of servers) server.kill("SIGKILL");
  rmSync(scratch, { recursive: true, force: true });
});

/** Without the project's tsconfig.json, which would lead `toolrail` to the source. */
const bundle = (options) => build({ ...options, tsconfigRaw: {} });

/** Starts a server on a free port, and gives a function that posts JSON to it. */
async function serve(start) {
  const probe = createServer().listen(0, "127.0.0.1");
  await once(probe, "listening");
  const { port } = probe.address();
  await once(probe.close(), "close");
  const server = start(port);
  servers.push(server);
  const post = (path, body = {}) =>
    fetch(`http://127.0.0.1:${port}${path}`, { method: "POST", body: JSON.stringify(body) });
  for (let tries = 0; !(await post("/").catch(() => undefined)); tries++) {
    assert.ok(server.exitCode === null && tries < 600, "The server did not start.");
    await setTimeout(100);
  }
  return post;
}

/** `send` takes a request for `reply` in lib/chat.js, and gives the text of its UI stream. */
function itGuardsRefunds(send) {
  for (const [store, options] of STORES) {
    it(`refunds an order once across conversations, on ${store}`, options, async () => {
      const request = { store, args: { order_id: randomUUID(), amount: 5 } };
      assert.match(await send(request), /"output":"Refunded/);
      const second = await send(request);
      assert.match(second, /refund was not run. The limit/);
      assert.doesNotMatch(second, /Refunded/);
    });
  }

  it("sends the browser a refusal and a failed turn's message, and no CEL", async () => {
    const sent = await send({ store: "sqlite", args: { order_id: "large", amount: 9000 }, answer: "Bye." });
    assert.match(sent, /refund was not run.*"errorText":"The model gave no acceptable answer/s);
    assert.doesNotMatch(sent, /args\.amount|text !=/);
  });
}

describe("Next.js", () => {
  let post;
  let log;
  before(async () => {
    const built = spawnSync(process.execPath, ["node_modules/next/dist/bin/next", "build"], { cwd: HERE, env });
    log = `${built.stdout}${built.stderr}`;
    assert.equal(built.status, 0, log);
    // Away from node_modules, it has only what the build traced.
    const cwd = join(scratch, "next");
    cpSync(join(HERE, ".next/standalone"), cwd, { recursive: true, verbatimSymlinks: true });
    post = await serve((PORT) =>
      spawn(process.execPath, ["server.js"], {
        cwd,
        env: { ...env, PORT, HOSTNAME: "127.0.0.1" },
        stdio: [0, "ignore", 2],
      }),
    );
  });

  it("builds with no warning about toolrail", () => assert.doesNotMatch(log, /node_modules\/toolrail/));

  itGuardsRefunds(async (request) => (await post("/api/chat", request)).text());

  it("runs the root entry point in an edge route", async () => {
    assert.deepEqual(await (await post("/api/edge")).json(), { runtime: "string", ran: ALLOWED });
  });
});

describe("an ESM bundle from esbuild, beside the two drivers alone", () => {
  const cwd = join(scratch, "esbuild");
  const external = ["pg", "libsql"];
  before(() => {
    mkdirSync(join(cwd, "node_modules"), { recursive: true });
    cpSync(join(HERE, "policy.yaml"), join(cwd, "policy.yaml"));
    for (const name of external) symlinkSync(join(HERE, "node_modules", name), join(cwd, "node_modules", name));
  });

  async function run(contents, banner) {
    const [stdin, outfile] = [{ contents, resolveDir: HERE }, join(cwd, "app.mjs")];
    await bundle({ stdin, outfile, external, banner, bundle: true, format: "esm", platform: "node" });
    return execFileSync(process.execPath, [outfile], { cwd, env, encoding: "utf8" }).trim();
  }

  it("needs no settings for toolrail's own sake", async () => {
    const printed = await run(`import { loadPolicy } from "toolrail/node";
      import { payTwice } from "./lib/pay-twice.js";
      console.log(loadPolicy("policy.yaml").name, (await payTwice()).join());`);
    assert.equal(printed, `refunds ${ALLOWED.join()}`);
  });

  // The AI SDK depends on CommonJS that requires Node's own modules.
  const js = "import { createRequire } from 'node:module'; const require = createRequire(import.meta.url);";
  itGuardsRefunds((request) =>
    run(
      `import { reply } from "./lib/chat.js";
      console.log(await reply(${JSON.stringify(request)}).text());
      process.exit();`,
      { js },
    ),
  );
});

it("runs the root entry point on workerd, with no Node compatibility", async () => {
  const outfile = join(scratch, "worker.js");
  await bundle({
    entryPoints: [join(HERE, "worker.js")],
    outfile,
    bundle: true,
    format: "esm",
    conditions: ["workerd"],
  });
  const post = await serve((port) => {
    const worker = `modules = [(name = "worker", esModule = embed "worker.js")], compatibilityDate = "2025-01-01"`;
    writeFileSync(
      join(scratch, "config.capnp"),
      `using Workerd = import "/workerd/workerd.capnp";
      const config :Workerd.Config = (
        services = [(name = "main", worker = (${worker}))],
        sockets = [(name = "http", address = "127.0.0.1:${port}", http = (), service = "main")],
      );`,
    );
    return spawn(workerd.default, ["serve", join(scratch, "config.capnp")], { stdio: "inherit" });
  });
  assert.deepEqual(await (await post("/")).json(), { runtime: "Cloudflare-Workers", ran: ALLOWED });
});
