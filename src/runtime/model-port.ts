import type { Provider, Steering } from "./steering.ts";
import type { Stop } from "./stop-reason.ts";

/** A message to add to the end of one request. It is not kept in the history. */
export interface Note {
  readonly role: "user" | "assistant";
  readonly text: string;
}

/** What to change in the request that the framework would have sent with no policy. */
export interface SteeredRequest {
  /** The policy's text for the system message. It is the same at every step. */
  readonly prompt: string;
  /** A tool's description, with its place in `priority`. */
  describe(tool: string, description: string | undefined): string;
  readonly provider: Provider;
  readonly steering: Steering;
  readonly blocked: ReadonlySet<string>;
  readonly notes: readonly Note[];
  /** An answer to this request has been rejected. */
  readonly isRetry: boolean;
  /** Stream nothing of the response: it may be rejected. */
  readonly hold: boolean;
}

/** What the policy needs to know of a response. */
export interface ModelResponse {
  readonly text: string;
  readonly stop: Stop;
  /** `malformed`: its arguments were not JSON. */
  readonly calls: readonly { readonly malformed: boolean }[];
  /** With no `calls`, it is still no answer: an error, or work that the framework goes on with. */
  readonly isNoAnswer?: boolean;
  /** Some of it has been streamed, and the framework's stream has no place for a second response. */
  readonly isShown?: boolean;
}

/** What a model and the application's request allow in the way of steering. */
export interface ModelAbilities {
  readonly provider: Provider;
  /** The function tools in the request. */
  readonly tools: readonly string[];
  /** The tools that the history holds calls of. */
  readonly calledTools: () => readonly string[];
  /** False if the model rejects a forced tool. */
  readonly canForce?: boolean;
  /** False if the request can't carry a mask, as when the application has made a choice of its own. */
  readonly canMask: boolean;
  /** The request has other tools, or a format for the answer, which a mask or the choice "none" could shut out. */
  readonly hasOtherTools: boolean;
}

/** One framework's way to call its model for one step. */
export interface ModelPort<Chunk, Response extends ModelResponse> extends ModelAbilities {
  /** The same object at every step, so that a model that rejects steering is not asked again. */
  readonly model: object;
  /** The application repairs calls that don't parse. */
  readonly repairs?: boolean;
  /** A plain question, for the selector. */
  ask(prompt: string): Promise<string>;
  /** A generator yields what may be streamed at once. */
  send(request: SteeredRequest): Promise<Response> | AsyncGenerator<Chunk, Response>;
}
