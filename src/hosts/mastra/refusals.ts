import type { Batch } from "../../runtime/batch.ts";
import type { Invocation, MessageList } from "./messages.ts";

/**
 * Gives the policy's words to the last step's results that Mastra wrote itself: an unknown tool, and a rejection. It
 * leaves a rejection out altogether if another call of the step ended in an error.
 */
export function explainRefusals(messages: MessageList, judges: readonly { readonly batch: Batch }[]): void {
  for (const { batch } of judges) {
    for (const { ref: id = "" } of batch.step?.calls ?? []) {
      const { verdict, message } = batch.verdict(id);
      const call = verdict === "refuse" ? findCall(messages, id) : undefined;
      if (!call || call.state === "result" || call.errorText === message) continue;
      const explained =
        call.state === "output-error"
          ? { errorText: message }
          : { state: "output-denied", approval: { id, approved: false, reason: message } };
      messages.updateToolInvocation({ type: "tool-invocation", toolInvocation: { ...call, ...explained } });
    }
  }
}

function findCall(messages: MessageList, id: string): Invocation | undefined {
  const parts = messages.get.all.db().flatMap(({ content }) => content.parts);
  return parts.findLast(({ toolInvocation }) => toolInvocation?.toolCallId === id)?.toolInvocation;
}
