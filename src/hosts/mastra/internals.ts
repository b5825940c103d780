// All that toolrail relies on and Mastra does not document. Where a name is missing the run stops, and where a shape
// has changed nothing is approved.
import { readMcpResult } from "../../engine/read-output.ts";
import { SetupError } from "../../errors.ts";
import { isRecord } from "../../json.ts";

/** A tool as Mastra's loop runs it. */
export interface CoreTool {
  readonly type?: string;
  readonly id?: string;
  readonly parameters?: unknown;
  readonly requireApproval?: boolean;
  readonly needsApprovalFn?: unknown;
  readonly hasSuspendSchema?: boolean;
  readonly beforeApproval?: (input: unknown, call: { toolCallId: string }, ...rest: unknown[]) => unknown;
  readonly validateInput?: (input: unknown) => { readonly data?: unknown; readonly error?: unknown };
  readonly execute?: (input: unknown, call: CallDetails) => unknown;
}

export type CoreTools = Readonly<Record<string, CoreTool>>;

export interface RequestValues {
  entries(): Iterable<[string, unknown]>;
}

export interface CallDetails {
  readonly toolCallId: string;
  readonly abortSignal?: AbortSignal;
  readonly requestContext?: RequestValues;
  readonly resumeData?: unknown;
  suspend(payload: unknown, options?: object): Promise<unknown>;
}

/** What Mastra builds a run's tools from. */
export interface ToolRequest {
  readonly runId?: string;
  readonly threadId?: string;
  readonly requestContext: RequestValues;
  readonly toolsets?: object;
  /** The messages of a run that is being resumed. */
  readonly runMessages?: readonly unknown[];
}

export type Method = (...args: unknown[]) => unknown;
type Around = (agent: object, args: unknown[], proceed: Method) => unknown;

/** The methods that start or resume a run, each with the place of its options. */
export const ENTRIES = { generate: 1, stream: 1, resumeGenerate: 1, resumeStream: 1, recoverResume: 0 } as const;
export const NETWORK = "network()";
/** The ways into loops that toolrail can't see, each with its name for people. */
const OTHER_LOOPS = {
  generateLegacy: "generateLegacy()",
  streamLegacy: "streamLegacy()",
  network: NETWORK,
  resumeNetwork: NETWORK,
  __getModelAndModelList: "a durable agent",
};

export interface Interceptors {
  readonly entry: (name: keyof typeof ENTRIES) => Around;
  readonly otherLoop: (label: string) => Around;
  /** Hands the agent's tools to its voice. */
  readonly getVoice: Around;
  /** Builds a run's tools. */
  readonly convertTools: Around;
  /** Puts the application's hooks round them. */
  readonly wrapToolsWithHooks: Around;
  /** Copies an agent, as for a stored version of it. */
  readonly __fork: Around;
}

const intercepted = new WeakSet<object>();

/**
 * Every hook, processor and option of an agent can be replaced for one run, and none is inherited by an agent that a
 * tool runs. So toolrail stands round the methods of the class itself, and passes on what is none of its business.
 */
export function interceptAgentClass(agent: object, { entry, otherLoop, ...others }: Interceptors): void {
  let base = Object.getPrototypeOf(agent);
  while (base && !Object.hasOwn(base, "wrapToolsWithHooks")) base = Object.getPrototypeOf(base);
  const arounds: [string, Around][] = [
    ...Object.keys(ENTRIES).map((name): [string, Around] => [name, entry(name as keyof typeof ENTRIES)]),
    ...Object.entries(OTHER_LOOPS).flatMap(([name, label]): [string, Around][] =>
      base?.[name] ? [[name, otherLoop(label)]] : [],
    ),
    ...Object.entries(others),
  ];
  const missing = arounds.find(([name]) => typeof base?.[name] !== "function");
  if (missing) {
    throw new SetupError(
      "guardAgent() takes an Agent of @mastra/core, in a release that toolrail supports. " +
        `This one has no ${base ? missing[0] : "wrapToolsWithHooks"}().`,
    );
  }
  const replaced = arounds.find(([name]) => Object(agent)[name] !== base[name]);
  if (replaced) {
    throw new SetupError(
      `This agent has a ${replaced[0]}() of its own, as a durable agent does, so toolrail can't see its calls. Guard a plain Agent.`,
    );
  }
  if (intercepted.has(base)) return;
  intercepted.add(base);
  for (const [name, around] of arounds) {
    const original: Method = base[name];
    base[name] = function (this: object, ...args: unknown[]) {
      return around(this, args, (...given) => original.apply(this, given));
    };
  }
}

/** Mastra rewrites a name that providers reject, such as `billing.pay`. */
export function nameForModel(agent: object, name: string): string {
  return Object.keys(Object(agent).formatTools({ [name]: true }))[0] as string;
}

/** The tools that are steps of a workflow, or of a branch, a loop or a workflow inside it. Each comes with its id. */
export function toolsInWorkflow(part: unknown): [string, object][] {
  const { type, tool, step, steps, stepGraph } = Object(part);
  if (type === "tool") return tool ? [[tool.id, tool]] : [];
  return [stepGraph ?? step ?? (Array.isArray(steps) ? steps : [])].flat().flatMap(toolsInWorkflow);
}

/** Whether a voice runs tools, as a realtime one does. Any other keeps the base class's `addTools`, which does nothing. */
export function takesTools(voice: unknown): boolean {
  if ("realtimeProvider" in Object(voice)) return Object(voice).realtimeProvider !== undefined;
  let definitions = 0;
  for (let owner = voice; owner; owner = Object.getPrototypeOf(owner))
    if (Object.hasOwn(Object(owner), "addTools")) definitions++;
  return definitions > 1;
}

/** Mastra throws here if the voice or the instructions depend on the request. `getVoice()` is then the way to it. */
export function fixedVoice(agent: object): unknown {
  try {
    return Object(agent).voice;
  } catch {
    return undefined;
  }
}

/** Whether Mastra has yet to build this tool, as when a processor has just added it. */
export function isUnbuilt(tool: object): boolean {
  return Symbol.for("mastra.core.tool.Tool") in tool;
}

/** Keeps the marks that Mastra hides on a tool, except the one with which a resume would build it anew, with no gate. */
export function copyTool(tool: CoreTool, changes: CoreTool): CoreTool {
  const copy = { ...tool, ...changes };
  for (const key of Object.getOwnPropertySymbols(tool)) {
    const value = Reflect.get(tool, key);
    if (typeof value !== "function") Reflect.set(copy, key, value);
  }
  // With this mark, Mastra passes on what its own check of authorisation needs.
  Reflect.set(Object(copy.beforeApproval), Symbol.for("mastra.builtBeforeApproval"), true);
  return copy;
}

/** Only a supervisor's delegation tool sets this. */
export function isDelegated(options: object): boolean {
  return Object(options).backgroundTaskPolicy?.allowDelegationDispatch === false;
}

/** With `structuredOutput.useAgent`, Mastra runs the agent again on its thread, to turn its answer into an object. */
export function isStructuring(options: object): boolean {
  const { toolChoice, structuredOutput, memory } = Object(options);
  return toolChoice === "none" && structuredOutput !== undefined && memory?.options?.retainFullInput === true;
}

/** A model in any of the forms that Mastra takes, as its loop calls it. */
export async function resolvedModel<Model>(agent: object, model: Model, requestContext: RequestValues): Promise<Model> {
  return Object(agent).resolveModelConfig(model, requestContext);
}

/** Mastra wraps whatever a tool throws. */
export function unwrapped(error: unknown): unknown {
  return Object(error).id === "TOOL_EXECUTION_FAILED" ? (Object(error).cause ?? error) : error;
}

/** What Mastra returns in place of an output that does not fit the tool's schema. */
export function isValidationError(output: unknown): boolean {
  return isRecord(output) && output.error === true && "validationErrors" in output;
}

/** Mastra's MCP client returns a result's structured content, and hides the other content on it. */
export function withMcpContent(output: unknown): unknown {
  const content = Object(output)[Symbol.for("mastra.mcp.callToolContent")];
  return content === undefined ? output : readMcpResult({ content, structuredContent: output });
}

const OWN_ARGUMENTS = ["resumeData", "suspendedToolCallId", "suspendedToolRunId", "_background"];

/** Mastra adds arguments of its own to a tool's schema, and to a call that it resumes. */
export function withoutOwnArguments(input: unknown): unknown {
  if (!isRecord(input)) return input;
  return Object.fromEntries(Object.entries(input).filter(([name]) => !OWN_ARGUMENTS.includes(name)));
}

/** Mastra keeps a run's own settings beside the application's values. */
export function contextOf(values: RequestValues): Record<string, unknown> {
  return Object.fromEntries(
    [...values.entries()].filter(([key]) => !/^(?:__mastra_|mastra__|MastraMemory$)/.test(key)),
  );
}

/** Stops the run as `requireApproval` does. Mastra starts the call again only if a person approves it. */
export function suspendForApproval(call: CallDetails): Promise<unknown> {
  return call.suspend({}, { requireToolApproval: true });
}

export interface SuspendedCall {
  readonly id: string;
  /** It waits for approval of itself, not for data or for a sub-agent. */
  readonly isApproval: boolean;
  /** The toolrail step that asked about it. */
  readonly step: unknown;
  /** Names the response that it came in, if that was a sub-agent's. */
  readonly response: string | undefined;
}

/** The calls that a run was suspended at. */
export function suspendedCalls({ runMessages = [] }: ToolRequest): SuspendedCall[] {
  const { metadata, parts = [] } = Object(Object(runMessages.findLast(holdsSuspension)).content);
  const entries = Object.entries<object>({ ...metadata?.suspendedTools, ...metadata?.pendingToolApprovals });
  return entries.map(([id, entry]) => {
    const part = parts.findLast((each: unknown) => Object(each).toolInvocation?.toolCallId === id);
    const { toolrail, toolrailResponse } = Object(part?.providerMetadata);
    const isApproval = Object(entry).type === "approval" && !("delegatedRunId" in entry);
    return { id, isApproval, step: toolrail?.step, response: toolrailResponse?.id };
  });
}

/** Mastra keeps a call's metadata with a suspended run, and providers ignore it. */
export function withResponseId<Call extends { readonly providerMetadata?: object }>(call: Call, id: string): Call {
  return { ...call, providerMetadata: { ...call.providerMetadata, toolrailResponse: { id } } };
}

function holdsSuspension(message: unknown): boolean {
  const metadata = Object(message).content?.metadata;
  return Boolean(metadata?.pendingToolApprovals ?? metadata?.suspendedTools);
}
