import { refuseOpenOptions } from "../../runtime/check-open-options.ts";

export function checkOptions(options: object, host: string): void {
  refuseOpenOptions(options, host, {
    id: "A conversation is a thread: pass `configurable.thread_id` to the run.",
    state: "The checkpointer keeps it.",
    context: "Pass it to each run, as in `invoke(input, { context })`.",
  });
}
