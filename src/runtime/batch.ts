import { ALLOWED } from "../engine/decision.ts";
import { isRecord } from "../json.ts";
import { isSameCall } from "../ledger/admission.ts";
import { type ApprovalRequest, freeze, type PersonsAnswer } from "./calls.ts";
import { type CallClaims, StartedCall, type StartOptions, startCall } from "./run-call.ts";
import { standIns } from "./stand-in.ts";
import type { Step } from "./step.ts";

export interface Call {
  readonly tool: string;
  /** What the tool will get, after its schema has parsed it. */
  readonly args: Record<string, unknown>;
}

export interface ModelCall extends Call {
  readonly id: string;
  /** The model's arguments were not JSON. */
  readonly malformed: boolean;
}

export interface Verdict {
  readonly verdict: "allow" | "refuse" | "ask";
  readonly message: string;
}

/** In a trial, a call that is in no step runs all the same. */
const NO_CLAIMS: CallClaims = {
  start: async (_, { tool, args } = { tool: "" }) => ({
    ...ALLOWED,
    idempotencyKey: "",
    standIn: standIns()?.({ tool, args: asArgs(args ?? {}) }),
  }),
  finish: async () => undefined,
  suspend: async () => {},
  decline: async () => {},
};

const NOT_WAITING =
  "This call was not run: it is not waiting to run. It may have been answered before, so check whether it took effect before you make a new one.";

/** Rules read arguments by name. A schema that takes or gives any other value has one, called `input`. */
export function asArgs(input: unknown): Record<string, unknown> {
  return isRecord(input) ? input : { input };
}

/** The calls of the open step, by the provider's ids. Any other is forged or sent again, and is refused. */
export class Batch {
  readonly step: Step | undefined;
  private readonly ids: readonly (string | undefined)[];
  private readonly isTrial: boolean;
  private readonly reword: (message: string) => string;

  constructor(step: Step | undefined, isTrial: boolean, reword = (message: string): string => message) {
    this.step = step;
    this.ids = step?.frozenCalls.map(({ ref }) => ref) ?? [];
    this.isTrial = isTrial;
    this.reword = reword;
  }

  get waiting(): ApprovalRequest[] {
    return this.step?.waiting ?? [];
  }

  has(id: string): boolean {
    return this.ids.includes(id);
  }

  idOf(tool: string): string | undefined {
    return this.step?.frozenCalls.find((call) => call.tool === tool)?.ref;
  }

  /** Whether the call with this id was judged as something else. */
  differs(id: string, call: Call): boolean {
    const judged = this.step?.frozenCalls[this.ids.indexOf(id)];
    return judged !== undefined && !isSameCall(judged, freeze(call));
  }

  verdict(id: string): Verdict {
    const decision = this.step?.decisions[this.ids.indexOf(id)];
    if (!decision) return { verdict: this.isTrial ? "allow" : "refuse", message: NOT_WAITING };
    return decision.message ? { verdict: decision.verdict, message: this.reword(decision.message) } : decision;
  }

  async answer(answers: ReadonlyMap<string, PersonsAnswer>): Promise<void> {
    await this.step?.approve(
      this.waiting.flatMap(({ id, position }) => {
        const answer = answers.get(this.ids[position] ?? "");
        return answer ? [{ ...answer, id }] : [];
      }),
    );
    // The application may have asked about a call that the policy allowed.
    for (const [id, { approved }] of answers) if (!approved) await this.decline(id);
  }

  async decline(id: string, message?: string): Promise<void> {
    if (this.has(id)) await this.step?.decline(this.ids.indexOf(id), message);
  }

  /** Gives the call to run, or the refusal. */
  async start(id: string, options: Omit<StartOptions, "ask"> = {}): Promise<StartedCall | string> {
    const known = this.verdict(id);
    if (known.verdict === "refuse") return known.message;
    const position = this.ids.indexOf(id);
    if (!this.step || position < 0) return new StartedCall(NO_CLAIMS, position, id);
    const tool = options.actual?.tool ?? this.step.frozenCalls[position]?.tool;
    const started = await startCall(this.step, position, options);
    if (started instanceof StartedCall) return started;
    if (started.verdict === "refuse") return this.reword(started.message);
    const refusal = `${tool} was not run: a person must approve this very call, with these arguments, and nobody has.`;
    await this.decline(id, refusal);
    return refusal;
  }
}
