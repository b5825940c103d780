import { payTwice } from "../../../lib/pay-twice.js";

export const runtime = "edge";

export async function POST() {
  return Response.json({ runtime: typeof EdgeRuntime, ran: await payTwice() });
}
