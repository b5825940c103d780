import { SetupError } from "../../errors.ts";
import { placeOfTurn } from "../../ledger/rewind.ts";
import { describeTools, type ToolInfo } from "../../policy/describe-tools.ts";
import { withoutExpressions } from "../../policy/without-expressions.ts";
import { AgentRun } from "../../runtime/agent-run.ts";
import { storeForSubagent } from "../../runtime/subagent-store.ts";
import type { Store } from "../../state/store.ts";
import type { Guard } from "./guard.ts";
import type { CoreTools } from "./internals.ts";
import type { RunInput } from "./messages.ts";
import type { GuardAgentOptions } from "./options.ts";
import type { Start } from "./start.ts";

/** A guarded agent's own conversation, for the length of one run. */
export class ThreadTurn {
  /** Absent until the tools and the input are known. */
  run: AgentRun | undefined;
  private readonly guard: Guard;
  private readonly id: string;
  private readonly start: Start;
  private readonly store: Store;
  private readonly options: GuardAgentOptions;
  private readonly teamTools: readonly ToolInfo[];
  private tools: CoreTools = {};

  constructor(guard: Guard, id: string, start: Start, teamTools: readonly ToolInfo[]) {
    const store = guard.storeOf(id, start.resumed !== undefined);
    if (!store) {
      throw new SetupError(
        "This run goes on with a turn that toolrail has no record of. To resume in another process, give guardAgent() a `store`.",
      );
    }
    this.guard = guard;
    this.id = id;
    this.start = start;
    this.store = store;
    this.options = { ...guard.options, store: guard.options.store && storeForSubagent(guard.policy, store, id) };
    this.teamTools = teamTools;
  }

  /** Call it before each step: a processor may have changed the tools, and a person's message starts a turn. */
  bind(tools: CoreTools, { said, spoken }: RunInput = { said: [] }): AgentRun {
    const before = this.run;
    const isKnown = (name: string): boolean =>
      Object.hasOwn(this.tools, name) && !this.tools[name]?.execute === !tools[name]?.execute;
    if (before && said.length === 0 && Object.keys(tools).every(isKnown)) return before;
    this.tools = { ...this.tools, ...tools };
    const own = Object.entries(this.tools).filter(([name]) => name !== this.guard.policy.thinkTool?.name);
    const outside = own.flatMap(([name, tool]): [string, string][] =>
      tool.execute ? [] : [[name, tool.type?.startsWith("provider") ? "the provider runs" : "has no `execute`"]],
    );
    const boundPolicy = this.guard.bind({
      tools: describeTools(Object.fromEntries(own)),
      otherTools: this.teamTools,
      outside: new Map(outside),
      store: this.options.store,
      fallbackStore: this.store,
    });
    const conversation = boundPolicy.open({ id: this.id });
    const message = said.at(-1);
    if (spoken && message !== undefined) conversation.placeOfNextTurn = placeOfTurn(spoken);
    const [{ policy }, options] = [this.guard, this.options];
    this.run = new AgentRun(boundPolicy, conversation, options, message, before?.context);
    if (this.start.isStreamed && !options.streamExpressions)
      this.run.reword = (text) => withoutExpressions(policy, text);
    if (!this.start.isDelegated) this.run.said = said;
    if (before) this.run.batch = before.batch;
    return this.run;
  }

  forget(): void {
    this.guard.forget(this.id);
  }
}
