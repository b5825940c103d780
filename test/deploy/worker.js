import { payTwice } from "./lib/pay-twice.js";

export default {
  fetch: async () => Response.json({ runtime: navigator.userAgent, ran: await payTwice() }),
};
