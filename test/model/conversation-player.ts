import { memoryStore, openConversation } from "../../src/index.ts";
import { compilePolicy } from "../../src/policy/compile-policy.ts";
import { mergeState } from "../../src/state/state.ts";
import { ANNOTATIONS } from "./expressions.ts";
import { may } from "./facts.ts";
import { seen, seenPlan, thrownAsError } from "./players.ts";
import { TOOLS } from "./random-policies.ts";

/**
 * `keeping` gives the options that say where the state is, from a store, an id and the saved state. `save` gives the
 * next saved state, from the conversation and the last one.
 */
const conversationPlayer = (keeping, save) => (written, clock) => {
  const policy = compilePolicy(written);
  const store = memoryStore();
  return (id) => {
    let [state, context, picked] = [null, {}, []];
    const checkpoints = [state];
    const tools = TOOLS.map((name) => ({ name, annotations: ANNOTATIONS.get(name) }));
    const options = { tools, clock: () => clock.now, selector: () => picked, facts: written.facts && { may } };
    const open = () => openConversation(policy, { ...options, context, ...keeping(store, id, state) });
    let conversation = open();
    const restart = () => {
      state = JSON.parse(JSON.stringify(save(conversation, state)));
      checkpoints.push(state);
      conversation = open();
      return conversation;
    };
    return {
      setContext(next) {
        context = next;
        conversation.context = next;
      },
      startTurn(pick, text) {
        picked = pick ?? [];
        return conversation.startTurn(text);
      },
      plan: async () => seenPlan(await conversation.plan()),
      step: (action) => playStep(conversation, restart, action, written, clock),
      answer: ({ text, ...flags }) => conversation.answer(text, flags),
      restart,
      rewind(back) {
        state = checkpoints.at(-back) ?? null;
        conversation = open();
      },
    };
  };
};

async function playStep(conversation, restart, { calls, truncated, order, takes, restarts }, policy, clock) {
  let step = await conversation.step(
    calls.map(({ tool, args }) => ({ tool, args })),
    { truncated },
  );
  if (restarts) step = await restart().currentStep();
  const answers = step.waiting.map(({ id, position }) => ({ id, approved: calls[position].approved }));
  if (answers.length > 0) await step.approve(answers);
  const decisions = step.decisions.map((decision) => seen(policy, decision));

  const running = [...calls.keys()].filter((position) => decisions[position].verdict === "allow");
  running.sort((one, other) => order[one] - order[other]);
  const begin = async (position) => {
    const { verdict } = await step.begin(position);
    if (verdict !== "allow") throw new Error(`Call ${position} was admitted, and then not let begin.`);
  };
  // In a step that takes time the calls run side by side, and otherwise one after the other.
  if (takes > 0) for (const position of running) await begin(position);
  clock.now += takes;
  for (const position of running) {
    if (takes === 0) await begin(position);
    await step.finish(position, thrownAsError(calls[position].ending));
  }
  return { decisions, ended: (await step.end())?.status };
}

export const objectPlayer = conversationPlayer(
  (_store, _id, state) => ({ state: state ?? undefined }),
  (conversation) => conversation.snapshot(),
);

export const storePlayer = conversationPlayer(
  (store, id) => ({ store, id }),
  () => null,
);

export const checkpointPlayer = conversationPlayer(
  (store, id, state) => ({ store, id, state }),
  (conversation, state) => (state ? mergeState(state, conversation.changes()) : conversation.changes()),
);
