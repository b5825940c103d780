import type { Stop } from "../runtime/stop-reason.ts";

/** What came back from a call. `error` is an error flag, and `failed` says that it did nothing. */
export interface RecordedResult {
  readonly status: "returned" | "error" | "threw" | "failed";
  readonly text: string;
  /** The JSON of `result`, where that is not the text. */
  readonly structured?: string | undefined;
}

export interface RecordedCall {
  readonly id: string | undefined;
  tool: string;
  args: Record<string, unknown>;
  result: RecordedResult | undefined;
  /** toolrail refused it, so it never ran. */
  stopped?: boolean;
}

/** Times are milliseconds since 1970. */
interface Timed {
  at: number | undefined;
}

export interface UserEvent extends Timed {
  readonly type: "user";
  text: string;
}

/** One model response: a batch of calls or, with none, an answer. */
export interface StepEvent extends Timed {
  readonly type: "step";
  text: string;
  calls: RecordedCall[];
  stop: Stop;
  /** toolrail made its calls, to mend a refusal. */
  mending?: boolean | undefined;
}

/** The moment a call finished, which can be several steps after it began. A call with no result has none. */
export interface ResultEvent extends Timed {
  readonly type: "result";
  readonly call: RecordedCall;
}

export type RecordedEvent = UserEvent | StepEvent | ResultEvent;

/** A place in the order of all conversations: a time, then a line of its file. */
export type Moment = readonly [at: number, line: number];
