import { memoryStore, type Policy } from "toolrail";
import { expect } from "vitest";
import { standInLoaders } from "../../src/scenarios/loaders.ts";
import type { Host, HostAgent, ModelRequest, ModelStep, Stage } from "./host.ts";
import { PlayedStep } from "./played-step.ts";
import { FIRST_CONVERSATION, isResponse, millisecondsOf, type Step } from "./steps.ts";

export interface Play {
  policy: Policy;
  policySource: unknown;
  tools: string[];
  context: Record<string, unknown>;
  loaded?: Record<string, unknown>;
  steps: Step[];
}

/**
 * Plays one scenario through a host. The host runs its own loop, and the player is its model.
 * Steps that no model can take (a new message, a restart) make the player leave the run, and start another.
 */
export class ScenarioPlayer {
  private cursor = 0;
  private now = Date.UTC(2026, 0, 1);
  private conversation = FIRST_CONVERSATION;
  private context: Record<string, unknown>;
  private loaded: Record<string, unknown>;
  private readonly opened = new Set<string>();
  /** By conversation, what the outcome of its turn should list. */
  private readonly turnCalls = new Map<string, object[]>();
  private message?: string;
  private pick: string[] = [];
  private played?: PlayedStep;
  private left = false;
  /** Kept aside, since a host may catch or wrap what its model throws. */
  private failure?: unknown;

  constructor(
    private readonly host: Host,
    private readonly play: Play,
  ) {
    this.context = play.context;
    this.loaded = play.loaded ?? {};
  }

  async run(): Promise<void> {
    const agent = await this.host.start(this.stage());
    try {
      for (let step = this.play.steps[0]; step; step = this.play.steps[this.cursor]) {
        if (step.plan || isResponse(step)) await this.runAgent(agent);
        else await this.betweenRuns(step, agent);
      }
    } catch (error) {
      if (error instanceof Error) error.message = `Step ${this.played?.number ?? this.cursor + 1}: ${error.message}`;
      throw error;
    } finally {
      await agent.close?.();
    }
  }

  private stage(): Stage {
    const current = () => {
      if (this.played) return this.played;
      this.failure ??= new Error("The host ran a tool, or asked about one, outside the step that called it.");
      throw this.failure;
    };
    return {
      policy: this.play.policy,
      policySource: this.play.policySource,
      tools: this.play.tools,
      options: {
        store: memoryStore(),
        clock: () => this.now,
        selector: () => this.pick,
        facts: standInLoaders(this.play.policy, () => this.loaded),
        onDecision: (event) => void this.played?.events.push(event),
      },
      execute: (tool, args) => current().execute(tool, args),
      approve: (tool, args) => current().approve(tool, args),
      model: async (request) => {
        let response: ModelStep | undefined;
        try {
          if (!this.left) response = this.respond(request);
        } catch (error) {
          this.failure ??= error;
        }
        if (response) return response;
        this.left = true;
        throw new Error("The scenario leaves this turn unfinished.");
      },
    };
  }

  private async betweenRuns(step: Step, agent: HostAgent): Promise<void> {
    // A turn with no steps is still a turn.
    if (this.message !== undefined && (step.user !== undefined || step.conversation)) await this.runAgent(agent);
    if (step.user !== undefined) [this.message, this.pick] = [step.user, step.pick ?? []];
    if (step.wait) this.now += millisecondsOf(step.wait);
    if (step.restart) await agent.restart();
    this.loaded = { ...this.loaded, ...step.loaded };
    this.context = step.context ?? this.context;
    this.conversation = step.conversation ?? this.conversation;
    this.cursor += 1;
  }

  private async runAgent(agent: HostAgent): Promise<void> {
    const { conversation, context } = this;
    const message = this.message ?? (this.opened.has(conversation) ? undefined : "Hello.");
    this.opened.add(conversation);
    if (message !== undefined) this.turnCalls.set(conversation, []);
    this.message = undefined;
    this.left = false;
    const [run] = await Promise.allSettled([agent.run({ conversation, context, message })]);
    if (this.failure) throw this.failure;
    if (this.left) return;
    if (run.status === "rejected") throw run.reason;
    if (!this.played) throw new Error("The turn ended before the model was called.");
    this.played.expectEnd(run.value);
    // Lookups that toolrail made have ids of its own.
    const calls = run.value.calls.filter(({ id }) => id?.startsWith("call_"));
    expect(calls, "the calls that the outcome lists").toMatchObject(this.turnCalls.get(conversation));
    this.played = undefined;
  }

  /** The next response, or nothing if the run must be left first. */
  private respond(request: ModelRequest): ModelStep | undefined {
    this.played?.expectNext(request);
    this.played = undefined;
    let waited = false;
    for (let step = this.play.steps[this.cursor]; step; step = this.play.steps[++this.cursor]) {
      if (isResponse(step)) {
        this.played = new PlayedStep(step, ++this.cursor, request, this.play.policy);
        this.turnCalls.get(this.conversation)?.push(...this.played.listed());
        return this.played.response();
      }
      if (step.wait) {
        this.now += millisecondsOf(step.wait);
        waited = true;
      } else if (step.loaded) this.loaded = { ...this.loaded, ...step.loaded };
      else if (!step.plan) return undefined;
      else if (this.host.lacks?.includes("plans")) continue;
      else if (!waited) this.expectPlan(step.plan, request);
      // This request was made before the clock moved, so the plan is checked on a fresh one.
      else if (!this.host.lacks?.includes("resume")) return undefined;
    }
    return undefined;
  }

  /** `mayFinish` is not part of a request. The answer steps show it. */
  private expectPlan({ blocked, forced }: NonNullable<Step["plan"]>, request: ModelRequest): void {
    const { tools, policy } = this.play;
    const all = policy.thinkTool ? [...tools, policy.thinkTool.name] : tools;
    const offered = all.filter((tool) => !blocked?.includes(tool));
    if (blocked) expect([...request.offered].sort(), "the tools offered to the model").toEqual(offered.sort());
    if (forced !== undefined) expect(request.forced, "the forced tool").toBe(forced);
  }
}
