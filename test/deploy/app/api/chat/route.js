import { reply } from "../../../lib/chat.js";

export async function POST(request) {
  return reply(await request.json());
}
