/** A tool with no side effect, in which a model reasons between actions. */
export interface ThinkTool {
  readonly name: string;
  readonly description: string;
  /** A JSON Schema. */
  readonly parameters: {
    type: "object";
    properties: Record<string, { type: "string"; description: string }>;
    required: string[];
    additionalProperties: false;
  };
  /** What the tool returns to the model. */
  reply(args: Readonly<Record<string, unknown>>): string;
}

export interface ThinkToolOptions {
  /** Default: `think`. */
  readonly tool?: string | undefined;
  /** One string for each name. `true` means goal, constraints, known, missing, options, risks and decision. */
  readonly sections?: true | readonly string[] | undefined;
  /** Return the thought itself, not an acknowledgement. */
  readonly echo?: boolean | undefined;
}

const SEVEN_SECTIONS = new Map([
  ["goal", "What the user wants, in one sentence."],
  ["constraints", "The rules that apply to the next action."],
  ["known", "The facts you have, from the user and from tool results."],
  ["missing", 'What you still need to find out, or "nothing".'],
  ["options", "The actions you could take next."],
  ["risks", "What could go wrong, and what can't be undone."],
  ["decision", "The one action you will take next, and why."],
]);
const ONE_THOUGHT = "What you know, which rules apply, and what you will do next.";

export function createThinkTool({ tool = "think", sections, echo = false }: ThinkToolOptions = {}): ThinkTool {
  const fields = sections === true ? [...SEVEN_SECTIONS.keys()] : [...new Set(sections ?? ["thought"])];
  const about = (field: string): string =>
    sections ? (SEVEN_SECTIONS.get(field) ?? `Your thinking on: ${field}.`) : ONE_THOUGHT;
  return {
    name: tool,
    description:
      "Think before you act. Check the results so far against the rules, and decide on the next action. " +
      `It fetches nothing and changes nothing. Call it alone, not together with other tools.${sections ? " Fill in every part." : ""}`,
    parameters: {
      type: "object",
      properties: Object.fromEntries(fields.map((field) => [field, { type: "string", description: about(field) }])),
      required: fields,
      additionalProperties: false,
    },
    reply: (args) => (echo ? thoughtText(fields, args) : "Noted. Now take the next step."),
  };
}

export function thoughtText(fields: readonly string[], args: Readonly<Record<string, unknown>>): string {
  return fields.map((field) => `${fields.length > 1 ? `${field}: ` : ""}${String(args[field] ?? "")}`).join("\n");
}
