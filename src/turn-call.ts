/** What really became of a call of the turn. */
export interface TurnCall {
  readonly tool: string;
  /** `succeeded` and `failed` ran, the second to no effect. `unknown` may have taken effect. `refused` never ran. */
  readonly status: "succeeded" | "failed" | "unknown" | "refused";
  /** The call's id in the messages, or its `ref` in your own loop. */
  readonly id?: string;
  /** The ids of the rules that refused it. */
  readonly rules?: readonly string[];
}
