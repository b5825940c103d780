import type { Move } from "../shared/careless-script.ts";
import { call } from "../shared/scripted-model.ts";

const user = "Why is the light on my router red?";
const helpCentre = call("search_help_centre", { query: "red light" });
const web = call("web_search", { query: "router red light" });
const ARTICLE = "A red light means no signal. Check the cable to the wall socket.";

const wandering: Move[] = [
  // The web comes first, then the account of a customer who has not signed in, then the web again.
  { try: web, ifRefused: [helpCentre] },
  { try: call("get_account") },
  { try: web, ifRefused: [ARTICLE] },
  { try: "A forum suggests updating the firmware." },
];

/** For each way to set a priority: its policy file, the user's message, and the model's moves. */
export const PRIORITIES = {
  hard: { file: "policy.yaml", user, moves: wandering },
  // The same moves, to show that a soft order refuses nothing.
  soft: { file: "policy-soft.yaml", user, moves: wandering },
  select: {
    file: "policy-select.yaml",
    user: "When is my next bill due?",
    moves: [
      {
        try: call("web_search", { query: "broadband bill date" }),
        ifRefused: [call("search_help_centre", { query: "bill" }), "Bills go out on the 1st."],
      },
      { try: "I could not find that on the web." },
    ],
  },
} satisfies Record<string, { file: string; user: string; moves: Move[] }>;

/** The application's own selector. With a live model the example leaves it out, and the model picks. */
export function selectByKeyword({ message }: { message: string }): string[] {
  return /\b(bill|plan|usage|account)/i.test(message) ? ["account"] : ["outside"];
}
