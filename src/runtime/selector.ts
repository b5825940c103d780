import { answerText } from "../engine/answer-text.ts";
import type { Context } from "../expressions/expression.ts";

export interface SelectorRequest {
  /** The user's message that began the turn. */
  readonly message: string;
  /** The policy's groups or, where it has none, the agent's tools. */
  readonly choices: readonly { readonly name: string; readonly about: string }[];
  readonly max: number | undefined;
  readonly context: Context;
}

/** Picks from `choices` by name, best first. If it throws or picks nothing known, every tool is offered. */
export type Selector = (request: SelectorRequest) => readonly string[] | Promise<readonly string[]>;

/** A selector that asks a model. `ask` sends one prompt, and returns the reply's text. */
export function modelSelector(ask: (prompt: string) => string | Promise<string>): Selector {
  return async ({ message, choices, max }) => {
    const prompt = [
      `Which of these are needed to handle the user's message? Reply with their names only, separated by commas, the most useful first${max ? `, at most ${max}` : ""}.`,
      choices.map(({ name, about }) => `- ${name}: ${about}`).join("\n"),
      `The user's message: ${JSON.stringify(message)}`,
    ].join("\n\n");
    const reply = asWords(answerText(await ask(prompt)));
    const places = choices.map(({ name }) => ({ name, place: reply.indexOf(asWords(name)) }));
    return places
      .filter(({ place }) => place >= 0)
      .sort((a, b) => a.place - b.place)
      .map(({ name }) => name);
  };
}

function asWords(text: string): string {
  return ` ${text
    .toLowerCase()
    .replace(/[^\p{L}\p{N}_-]+/gu, " ")
    .trim()} `;
}
