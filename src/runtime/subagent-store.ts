import { isSamePolicy, type Policy } from "../policy/policy.ts";
import { memoryStore } from "../state/memory-store.ts";
import { CONVERSATION_SPACE, type Store } from "../state/store.ts";
import { type CallHome, dependentStores, type EnclosingCall, enclosingCall, innermostCall } from "./enclosing-call.ts";

// A subagent with a gate of its own judges a call, and then its caller does. Where both have one policy and one store,
// the call would count twice, so the subagent leaves what they have in common to the caller.

const scratchStores = new WeakMap<EnclosingCall, Store>();
const unsharedStores = new WeakMap<Store, Store>();

/** Whether a caller keeps this policy's limits and bans, so that a subagent need not. */
export function enforces({ boundPolicy }: CallHome, policy: Policy): boolean {
  return !boundPolicy.isTrial && isSamePolicy(boundPolicy.policy, policy);
}

/** Whether a subagent needs no gate of its own under this caller. A caller in `warn` mode would refuse nothing for it. */
export function standsInFor({ boundPolicy }: CallHome, policy: Policy, mode: string | undefined): boolean {
  return boundPolicy.policy === policy && (!boundPolicy.isTrial || mode === "warn");
}

/** The store for a conversation that is opened here. Outside a gated call it is `store`. */
export function storeForSubagent(policy: Policy, store: Store, id: string | undefined): Store {
  const hasCaller = (callerId?: string): boolean =>
    enclosingCall(
      (home) =>
        home.store === store && enforces(home, policy) && (callerId === undefined || callerId === home.conversation.id),
    ) !== undefined;
  if (!hasCaller()) return store;
  return id !== undefined && hasCaller(id) ? scratchStore() : withoutSharedLimits(store);
}

/** Lasts as long as the call that this code runs inside. */
export function scratchStore(): Store {
  const call = innermostCall() as EnclosingCall;
  const store = scratchStores.get(call) ?? memoryStore();
  scratchStores.set(call, store);
  dependentStores.add(store);
  return store;
}

function withoutSharedLimits(store: Store): Store {
  const isOwn = (space: string): boolean => space.startsWith(CONVERSATION_SPACE);
  const unshared: Store = unsharedStores.get(store) ?? {
    transact: (work) =>
      store.transact((read) =>
        work((space, key) => (isOwn(space) ? read(space, key) : undefined)).filter(({ space }) => isOwn(space)),
      ),
    unsettled: () => store.unsettled(),
    expire: (before) => store.expire(before),
  };
  unsharedStores.set(store, unshared);
  dependentStores.add(unshared);
  return unshared;
}
