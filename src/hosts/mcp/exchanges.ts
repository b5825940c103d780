import { randomUUID } from "node:crypto";
import { canonicalJson, errorMessage } from "../../json.ts";
import { errorReply, type Fields, fields, INTERNAL_ERROR, type Reply, type Request } from "./json-rpc.ts";
import type { Peer } from "./peer.ts";

/** A request that the proxy handles itself. From revision 2026-07-28, it may go on in the client's retries. */
export interface Exchange {
  /** Of the latest retry. */
  readonly params: Fields;
  readonly signal: AbortSignal;
  /** Sends an `input_required` result and waits for the retry, whose `inputResponses` are then in `params`. */
  requireInput(result: Fields): Promise<void>;
}

interface Leg {
  readonly request: Request;
  readonly cancel: AbortController;
  readonly answered: Promise<void>;
  /** Does nothing once it was answered or cancelled. */
  answer(reply: Reply): void;
}

interface Paused {
  readonly call: string;
  resume(leg: Leg): void;
  abandon(error: Error): void;
}

const STATE_PREFIX = "toolrail:";

/** A client need not say that it has given up, so past this many the oldest is dropped. */
const MOST_PAUSED = 1000;

/** Gives each request that the proxy handles exactly one response, or none if it was cancelled. */
export class Exchanges {
  private readonly client: Peer;
  private readonly legs = new Set<Leg>();
  private readonly paused = new Map<unknown, Paused>();
  private readonly running = new Set<Promise<void>>();

  constructor(client: Peer) {
    this.client = client;
  }

  handle(request: Request, handler: (exchange: Exchange) => Promise<Reply>): void {
    const { requestState, inputResponses: _, ...fresh } = request.params;
    const paused = this.paused.get(requestState);
    if (paused?.call === callOf(request)) {
      this.paused.delete(requestState);
      paused.resume(this.openLeg(request));
      return;
    }
    // A state that is spent, or was given for another call, earns nothing: this is a new call.
    const stale = typeof requestState === "string" && requestState.startsWith(STATE_PREFIX);
    const run = this.run(this.openLeg(stale ? { ...request, params: fresh } : request), handler);
    this.running.add(run);
    run.finally(() => this.running.delete(run));
  }

  /** Whether the request was one of these. */
  cancel(params: Fields): boolean {
    const leg = [...this.legs].find(({ request }) => request.id === params.requestId);
    leg?.cancel.abort(params);
    return leg !== undefined;
  }

  /** Gives up on retries, and waits until every handler has recorded its outcome. */
  async drain(): Promise<void> {
    while (this.running.size > 0) {
      for (const state of this.paused.keys()) this.abandon(state);
      await Promise.race([...this.running, ...[...this.legs].map((leg) => leg.answered)]);
    }
  }

  private async run(first: Leg, handler: (exchange: Exchange) => Promise<Reply>): Promise<void> {
    let leg = first;
    const exchange: Exchange = {
      get params() {
        return leg.request.params;
      },
      get signal() {
        return leg.cancel.signal;
      },
      requireInput: async (result) => {
        leg = await this.pause(leg, result);
      },
    };
    const reply = await handler(exchange).catch((error) => errorReply(INTERNAL_ERROR, errorMessage(error)));
    leg.answer(reply);
  }

  private pause(leg: Leg, result: Fields): Promise<Leg> {
    if (this.paused.size >= MOST_PAUSED) this.abandon(this.paused.keys().next().value);
    return new Promise((resume, abandon) => {
      const requestState = `${STATE_PREFIX}${randomUUID()}`;
      this.paused.set(requestState, { call: callOf(leg.request), resume, abandon });
      leg.answer({ result: { ...result, resultType: "input_required", requestState } });
    });
  }

  private abandon(state: unknown): void {
    this.paused.get(state)?.abandon(new Error("The client did not come back with the input that was asked for."));
    this.paused.delete(state);
  }

  private openLeg(request: Request): Leg {
    let done = (): void => {};
    const leg: Leg = {
      request,
      cancel: new AbortController(),
      answered: new Promise((resolve) => {
        done = resolve;
      }),
      answer: (reply) => {
        if (this.legs.delete(leg) && !leg.cancel.signal.aborted) this.client.send({ id: request.id, ...reply });
        done();
      },
    };
    this.legs.add(leg);
    return leg;
  }
}

function callOf({ method, params }: Request): string {
  return canonicalJson([method, params.name, fields(params.arguments)]);
}
