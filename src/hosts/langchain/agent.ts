import type { StructuredToolInterface } from "@langchain/core/tools";
import { describeTools } from "../../policy/describe-tools.ts";
import { type Policy, readsAnnotations } from "../../policy/policy.ts";
import { BoundPolicy } from "../../runtime/bound-policy.ts";
import type { Conversation } from "../../runtime/conversation.ts";
import { enclosingCall } from "../../runtime/enclosing-call.ts";
import type { ModelTurn } from "../../runtime/model-turn.ts";
import { modelSelector } from "../../runtime/selector.ts";
import { checkVisibility } from "../../runtime/steering.ts";
import { storeForSubagent } from "../../runtime/subagent-store.ts";
import type { Store } from "../../state/store.ts";
import { askPlainly } from "./ask-model.ts";
import { checkMemory } from "./check-memory.ts";
import { checkOptions } from "./check-options.ts";
import { checkVersions } from "./check-version.ts";
import { fallbackStore } from "./fallback-store.ts";
import { checkpointerOf } from "./internals.ts";
import type { ToolrailOptions } from "./options.ts";
import { contextOf, type Place, threadOf } from "./place.ts";
import { type Note, type Saved, writeSaved } from "./saved-state.ts";
import { toLangChainTool } from "./think-tool.ts";
import type { ToolDefinition } from "./tools.ts";
import { watchTools } from "./watch-tools.ts";

export interface Opened {
  readonly boundPolicy: BoundPolicy;
  readonly conversation: Conversation;
  /** Where its prohibitions are kept. */
  readonly store: Store;
  /** True if the store holds all of it, and the state none. */
  readonly isStored: boolean;
}

const MAX_TOOL_SETS = 64;

/**
 * Thread ids belong to a checkpointer, so its stores do too, one for each set of rule ids. An agent and a policy that
 * are built anew for each request still find theirs.
 */
const storesBesideCheckpointers = new WeakMap<object, Map<string, Store>>();

/** A policy set up for LangChain. It opens the conversation that a node is in. */
export class LangChainAgent {
  readonly policy: Policy;
  readonly options: ToolrailOptions;
  readonly thinkTool: StructuredToolInterface | undefined;
  readonly turnOptions: ModelTurn["options"];
  private readonly host: string;
  private readonly readsAnnotations: boolean;
  private readonly policyKey: string;
  private readonly boundPolicies = new WeakMap<Store, Map<string, BoundPolicy>>();

  constructor(policy: Policy, options: ToolrailOptions, host: string) {
    checkVersions();
    checkOptions(options, host);
    checkVisibility(options.visibility);
    this.policy = policy;
    this.options = options;
    this.host = host;
    this.readsAnnotations = readsAnnotations(policy);
    const { selector } = options;
    this.turnOptions = {
      ...options,
      selector: typeof selector === "object" ? modelSelector((prompt) => askPlainly(selector, prompt)) : selector,
    };
    // What can be checked without the agent fails now, not on the first request.
    const { thinkTool, policyKey } = this.bindPolicy(options.tools, options.store ?? fallbackStore(undefined));
    this.thinkTool = thinkTool && toLangChainTool(thinkTool);
    this.policyKey = policyKey;
    watchTools();
  }

  /** `tools` leaves out the think tool. */
  open(place: Place, saved: Saved, tools: readonly (ToolDefinition | string)[]): Opened {
    const { config, scope } = place;
    const thread = threadOf(config);
    const checkpointer = checkpointerOf(config);
    const id = thread !== undefined && scope !== undefined ? `${thread}/${scope}` : thread;
    const given = this.options.store ?? this.storeBeside(checkpointer);
    const store = storeForSubagent(this.policy, given, id);
    const boundPolicy = this.boundPolicyFor(tools, store, saved.note?.annotations);
    // A caller with the same policy remembers for it.
    if (store === given) checkMemory(boundPolicy, place, this.options.store !== undefined, !saved.conversation);
    // A subagent inherits the thread. Its turns and evidence stay in its own state, or they would replace its caller's.
    const caller = enclosingCall((home) => home.store === given && home.conversation.id === id);
    const isStored = id !== undefined && !checkpointer && this.options.store !== undefined && !caller;
    const conversation = boundPolicy.open({
      id,
      context: contextOf(config),
      state: isStored ? undefined : (saved.conversation ?? null),
    });
    return { boundPolicy, conversation, store, isStored };
  }

  private storeBeside(checkpointer: object | undefined): Store {
    const owner = checkpointer ?? this;
    const stores = storesBesideCheckpointers.get(owner) ?? new Map<string, Store>();
    const store = stores.get(this.policyKey) ?? fallbackStore(checkpointer);
    storesBesideCheckpointers.set(owner, stores.set(this.policyKey, store));
    return store;
  }

  /** By name, if the policy reads them. */
  annotationsOf(tools: readonly unknown[]): Note["annotations"] {
    if (!this.readsAnnotations) return undefined;
    return Object.fromEntries(
      describeTools(tools).flatMap(({ name, annotations }) => (annotations ? [[name, annotations]] : [])),
    );
  }

  private boundPolicyFor(
    tools: readonly (ToolDefinition | string)[],
    store: Store,
    noted: Note["annotations"],
  ): BoundPolicy {
    const byTools = this.boundPolicies.get(store) ?? new Map<string, BoundPolicy>();
    // A process that resumes a batch knows the names alone, and the next model step their schemas too.
    const annotations = typeof tools[0] === "string" ? noted : this.annotationsOf(tools);
    const key = [typeof tools[0], JSON.stringify(annotations), ...tools.map(nameOf)].join("\n");
    const known = byTools.get(key);
    if (known) return known;
    if (byTools.size >= MAX_TOOL_SETS) byTools.clear();
    const listed = new Set(tools.map(nameOf));
    const hidden = this.options.tools?.filter((tool) => !listed.has(nameOf(tool))) ?? [];
    const described = tools.map((name) =>
      typeof name === "string" ? { name, annotations: annotations?.[name] } : name,
    );
    const boundPolicy = this.bindPolicy([...described, ...hidden], store);
    this.boundPolicies.set(store, byTools.set(key, boundPolicy));
    return boundPolicy;
  }

  private bindPolicy(tools: ToolrailOptions["tools"], store: Store): BoundPolicy {
    const options = { ...this.options, selector: undefined, hasSubagents: true, addsThinkTool: true };
    const stores = { store: options.store && store, fallbackStore: store };
    return new BoundPolicy(this.policy, { ...options, ...stores, tools, hostSelects: true, host: this.host });
  }
}

/** What a node writes to the saved state. */
export function saveChanges({ conversation, isStored }: Opened, note?: Note): string {
  return writeSaved({ conversation: isStored ? undefined : conversation.changes(), note });
}

function nameOf(tool: string | { readonly name: string }): string {
  return typeof tool === "string" ? tool : tool.name;
}
