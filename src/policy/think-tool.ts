import { suggest } from "../documents/nearest.ts";
import { UsageError } from "../errors.ts";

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
  /** What the model is told about the tool, in place of the standard text. */
  readonly description?: string | undefined;
  /** What to write in each section, by its name. Without `sections`, the only one is `thought`. */
  readonly hints?: Readonly<Record<string, string | undefined>> | undefined;
  /** Return the thought itself, not an acknowledgement. */
  readonly echo?: boolean | undefined;
}

const SEVEN_SECTIONS = {
  goal: "What the user wants, in one sentence.",
  constraints: "The rules that apply to the next action.",
  known: "The facts you have, from the user and from tool results.",
  missing: 'What you still need to find out, or "nothing".',
  options: "The actions you could take next.",
  risks: "What could go wrong, and what can't be undone.",
  decision: "The one action you will take next, and why.",
};
const ONE_THOUGHT = { thought: "What you know, which rules apply, and what you will do next." };
const DESCRIPTION =
  "Think before you act. Check the results so far against the rules, and decide on the next action. " +
  "It fetches nothing and changes nothing. Call it alone, not together with other tools.";
const ACKNOWLEDGEMENT = "Noted. Now take the next step. If that is a tool call, reply with only the call.";

/** The names that a `sections` setting stands for. */
export type SectionName<Sections> = Sections extends readonly (infer Name extends string)[]
  ? Name
  : keyof typeof SEVEN_SECTIONS;

function fieldsOf(sections: ThinkToolOptions["sections"]): string[] {
  return sections === true ? Object.keys(SEVEN_SECTIONS) : [...new Set(sections ?? Object.keys(ONE_THOUGHT))];
}

/** The hints that the model would never see. */
export function findStrayHints({ sections, hints }: ThinkToolOptions): { section: string; message: string }[] {
  const fields = fieldsOf(sections);
  return Object.keys(hints ?? {})
    .filter((section) => !fields.includes(section))
    .map((section) => {
      const remedy = sections ? suggest(section, fields) : 'List it in `sections`, or give the hint to "thought".';
      return { section, message: `The think tool has no section "${section}". ${remedy}` };
    });
}

export function createThinkTool(options: ThinkToolOptions = {}): ThinkTool {
  const { tool = "think", sections, description, hints, echo = false } = options;
  const [stray] = findStrayHints(options);
  if (stray) throw new UsageError(`hints.${stray.section}: ${stray.message}`);
  const fields = fieldsOf(sections);
  const given = new Map(Object.entries(hints ?? {}));
  const standard = new Map<string, string>(Object.entries(sections ? SEVEN_SECTIONS : ONE_THOUGHT));
  const about = (field: string): string => given.get(field) ?? standard.get(field) ?? `Your thinking on: ${field}.`;
  return {
    name: tool,
    description: description ?? (sections ? `${DESCRIPTION} Fill in every part.` : DESCRIPTION),
    parameters: {
      type: "object",
      properties: Object.fromEntries(fields.map((field) => [field, { type: "string", description: about(field) }])),
      required: fields,
      additionalProperties: false,
    },
    reply: (args) => (echo ? thoughtText(fields, args) : ACKNOWLEDGEMENT),
  };
}

export function thoughtText(fields: readonly string[], args: Readonly<Record<string, unknown>>): string {
  return fields.map((field) => `${fields.length > 1 ? `${field}: ` : ""}${String(args[field] ?? "")}`).join("\n");
}
