import { expect, it, onTestFinished, vi } from "vitest";
import { providerServer } from "../../test/support/provider-server.ts";

it("asks a server of one's own for short answers at temperature 0", async () => {
  const { url, bodies } = await providerServer([{ text: "Hello." }]);
  onTestFinished(() => {
    vi.unstubAllEnvs();
  });
  vi.stubEnv("EVAL_MODEL", "small");
  vi.stubEnv("EVAL_BASE_URL", `${url}/v1`);
  const { evalModel } = await import("./eval-model.ts");
  const { enrolmentAgent } = await import("../enrolment/agent.ts");

  const { agent } = enrolmentAgent({ model: await evalModel(() => "unused") });
  await agent.invoke({ messages: [{ role: "user", content: "Hi." }] }, { configurable: { thread_id: "one" } });

  expect(bodies).toMatchObject([{ model: "small", temperature: 0, max_tokens: 300 }]);
});
