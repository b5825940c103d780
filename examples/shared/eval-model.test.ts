import { once } from "node:events";
import { createServer } from "node:http";
import { json } from "node:stream/consumers";
import { expect, it, onTestFinished, vi } from "vitest";

it("asks a server of one's own for short answers at temperature 0", async () => {
  const requests = [];
  const server = createServer(async (request, response) => {
    requests.push(await json(request));
    response.setHeader("content-type", "application/json");
    response.end(JSON.stringify({ choices: [{ index: 0, message: { role: "assistant", content: "Hello." } }] }));
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => {
    server.close();
    vi.unstubAllEnvs();
  });
  vi.stubEnv("EVAL_MODEL", "small");
  vi.stubEnv("EVAL_BASE_URL", `http://127.0.0.1:${server.address().port}/v1`);
  const { evalModel } = await import("./eval-model.ts");
  const { enrolmentAgent } = await import("../enrolment/agent.ts");

  const { agent } = enrolmentAgent({ model: await evalModel(() => "unused") });
  await agent.invoke({ messages: [{ role: "user", content: "Hi." }] }, { configurable: { thread_id: "one" } });

  expect(requests).toMatchObject([{ model: "small", temperature: 0, max_tokens: 100 }]);
});
