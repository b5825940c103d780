import type { Fix, Reason } from "../engine/decision.ts";
import type { Ending } from "../engine/ending.ts";
import { asOutput, readOutput } from "../engine/read-output.ts";
import { ToolFailure } from "../errors.ts";
import type { Context } from "../expressions/expression.ts";
import { canonicalJson } from "../json.ts";
import { BoundPolicy } from "../runtime/bound-policy.ts";
import type { Conversation } from "../runtime/conversation.ts";
import type { Step } from "../runtime/step.ts";
import { memoryStore } from "../state/memory-store.ts";
import { type Loaded, standInLoaders } from "./loaders.ts";
import type { Scenario } from "./read-scenarios.ts";
import type { ScenarioCall, ScenarioStep, StepOf } from "./schema.ts";

/** The first thing in a scenario that was not as expected. */
export interface Mismatch {
  /** Counts from 1. */
  readonly step: number;
  readonly line: number | undefined;
  /** What was compared, such as `enroll: refused`. */
  readonly subject: string;
  readonly expected: unknown;
  readonly actual: unknown;
  /** What the model was told, if anything. */
  readonly message: string | undefined;
  /** For each rule whose condition was false, the clauses that were, with their values. */
  readonly unmet?: readonly string[];
}

type Difference = Omit<Mismatch, "step" | "line">;

/** Where a scenario's conversations are kept. Only tests of toolrail itself need another than `checkpoint`. */
export type Keeping = "checkpoint" | "store" | "object";

export async function playScenario(scenario: Scenario, keeping: Keeping = "checkpoint"): Promise<Mismatch | undefined> {
  const player = new Player(scenario, keeping);
  for (const [index, step] of scenario.steps.entries()) {
    await player.play(step);
    if (player.difference) return { step: index + 1, line: scenario.lines[index], ...player.difference };
  }
  return undefined;
}

class Player {
  difference: Difference | undefined;
  private readonly boundPolicy: BoundPolicy;
  private readonly keeping: Keeping;
  private readonly conversations = new Map<string, Conversation>();
  private name = "main";
  private context: Context;
  private loaded: Loaded;
  private now = Date.now();
  private pick: readonly string[] = [];

  constructor({ policy, tools: names, context, annotations, loaded }: Scenario, keeping: Keeping) {
    const tools = names.map((name) => ({ name, annotations: annotations[name] }));
    const store = keeping === "object" ? undefined : memoryStore();
    const facts = standInLoaders(policy, () => this.loaded);
    this.loaded = loaded;
    this.boundPolicy = new BoundPolicy(policy, {
      tools,
      store,
      facts,
      clock: () => this.now,
      selector: () => this.pick,
    });
    this.keeping = keeping;
    this.context = context;
  }

  async play(step: ScenarioStep): Promise<void> {
    if ("call" in step) await this.playCalls([step], step);
    else if ("batch" in step) await this.playCalls(step.batch, step);
    else if ("answer" in step) await this.playAnswer(step);
    else if ("plan" in step) await this.playPlan(step);
    else if ("user" in step) {
      this.pick = step.pick ?? [];
      await this.conversation.startTurn(step.user);
    } else if ("context" in step) this.context = step.context;
    else if ("loaded" in step) this.loaded = { ...this.loaded, ...step.loaded };
    else if ("wait" in step) this.now += step.wait;
    else if ("conversation" in step) this.name = step.conversation;
    else this.open(this.keeping === "store" ? "null" : JSON.stringify(this.conversation.snapshot()));
  }

  private get conversation(): Conversation {
    const conversation = this.conversations.get(this.name) ?? this.open("null");
    conversation.context = this.context;
    return conversation;
  }

  private open(saved: string): Conversation {
    const conversation = this.boundPolicy.open({
      id: `#${this.name}`,
      state: this.keeping === "store" ? undefined : JSON.parse(saved),
    });
    this.conversations.set(this.name, conversation);
    return conversation;
  }

  private async playCalls(
    calls: readonly ScenarioCall[],
    { stop, ends }: Pick<StepOf<"batch">, "stop" | "ends">,
  ): Promise<void> {
    const step = await this.conversation.step(
      calls.map(({ call, args }) => ({ tool: call, args })),
      { truncated: stop === "length" },
    );
    const { waiting } = step;
    await step.approve(waiting.map(({ id, position }) => ({ id, approved: calls[position]?.asked === "approve" })));
    for (const [position, call] of calls.entries()) {
      const subject = calls.length > 1 ? `call ${position + 1}, ${call.call}` : call.call;
      const asked = waiting.some((request) => request.position === position);
      this.compare(`${subject}: asked`, call.asked !== undefined, asked, step.decisions[position]?.message);
      await this.playCall(step, position, call, subject);
    }
    this.compare("ends", ends ?? null, (await step.end())?.status ?? null);
    await this.playLookups(step, calls);
  }

  private async playLookups(step: Step, calls: readonly ScenarioCall[]): Promise<void> {
    const expected = calls.flatMap((call) => call.mended ?? []);
    const mended = await this.conversation.mend(step, async (lookups, position) => {
      const made = canonicalJson(asFixes([lookups.calls[position] as Fix]));
      const ending = endingOf(expected.find((call) => canonicalJson(asFixes([asFix(call)])) === made) ?? { call: "" });
      return lookups.run(position, () => {
        if ("thrown" in ending) throw ending.thrown;
        const output = readOutput(ending.output);
        if (ending.failed) throw new ToolFailure(output.text);
        return asOutput({ ...output, isError: output.isError || ending.isError === true });
      });
    });
    for (const [position, call] of calls.entries()) {
      const { lookups = [], rules, text } = mended.get(position) ?? {};
      if (call.mended) this.compare(`${call.call}: mended`, asFixes(call.mended.map(asFix)), asFixes(lookups), text);
      if (call.mended || call.stillRefused)
        this.compare(`${call.call}: stillRefused`, asSet(call.stillRefused), asSet(rules), text);
    }
  }

  private async playCall(step: Step, position: number, call: ScenarioCall, subject: string): Promise<void> {
    const { verdict, rules, fix, warnings, message, reasons } = await step.begin(position);
    this.compare(`${subject}: refused`, asSet(call.refused), asSet(rules), message, reasons);
    if (call.fix) this.compare(`${subject}: fix`, asFixes(call.fix), asFixes(fix), message);
    this.compare(`${subject}: warned`, asSet(call.warned), asSet(warnings), undefined, reasons);
    if (verdict === "allow") await step.finish(position, endingOf(call));
  }

  private async playAnswer(step: StepOf<"answer">): Promise<void> {
    const outcome = await this.conversation.answer(step.answer, {
      truncated: step.stop === "length",
      malformed: step.malformed,
      stopped: step.stop === "filter",
    });
    const expected = step.retry ? { retry: asSet(step.retry) } : step.failed ? { failed: asSet(step.failed) } : "final";
    if (outcome.status !== "final") {
      this.compare(
        "answer",
        expected,
        { [outcome.status]: asSet(outcome.reasons) },
        outcome.status === "retry" ? outcome.feedback : outcome.message,
      );
    } else {
      this.compare("answer", expected, "final");
      if (step.signal !== undefined) this.compare("signal", step.signal, outcome.signal);
      if (step.capped !== undefined) this.compare("capped", step.capped, outcome.capped);
    }
    if (step.warned) this.compare("warned", asSet(step.warned), asSet(outcome.warnings));
  }

  private async playPlan({ plan: expected }: StepOf<"plan">): Promise<void> {
    const { blocked, forced, mayFinish } = await this.conversation.plan();
    if (expected.blocked)
      this.compare("plan: blocked", asSet(expected.blocked), asSet(blocked.map(({ tool }) => tool)));
    if (expected.forced !== undefined) this.compare("plan: forced", expected.forced, forced);
    if (expected.mayFinish !== undefined) this.compare("plan: mayFinish", expected.mayFinish, mayFinish);
  }

  private compare(
    subject: string,
    expected: unknown,
    actual: unknown,
    message?: string,
    reasons: readonly Reason[] = [],
  ): void {
    if (canonicalJson(expected) === canonicalJson(actual)) return;
    const unmet = reasons.flatMap(({ rule, unmet }) => (unmet && !message?.includes(unmet) ? `${rule}: ${unmet}` : []));
    this.difference ??= {
      subject,
      expected,
      actual,
      message: message || undefined,
      ...(unmet.length > 0 && { unmet }),
    };
  }
}

function endingOf({ result, fails, errors, throws }: ScenarioCall): Ending {
  if (throws) return { thrown: new Error(typeof result === "string" ? result : JSON.stringify(result ?? "error")) };
  return { output: result === undefined ? "ok" : result, failed: fails, isError: errors };
}

function asFix({ call, args }: ScenarioCall): Fix {
  return { tool: call, args };
}

function asSet(items: readonly string[] = []): string[] {
  return [...new Set(items)].sort();
}

function asFixes(fixes: readonly Fix[]): Fix[] {
  const plain = fixes.map(({ tool, args = {} }) =>
    canonicalJson(Object.keys(args).length > 0 ? { tool, args } : { tool }),
  );
  return asSet(plain).map((fix) => JSON.parse(fix));
}
