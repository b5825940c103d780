import type { RuleIndex } from "../engine/rule-index.ts";
import { listed } from "../rules/words.ts";
import type { Store } from "../state/store.ts";

/** How each shared limit is keyed, by the name of its counter. */
type Counters = Readonly<Record<string, string>>;

const checked = new WeakMap<RuleIndex, WeakMap<Store, Promise<void>>>();

/**
 * Once for a policy and a store: warns if an edit has left a shared limit's totals behind, and so begun a second
 * budget. It never rejects. If the store is down, the next step tries again.
 */
export function checkSharedCounters(ruleIndex: RuleIndex, store: Store): Promise<void> {
  const byStore = checked.get(ruleIndex) ?? new WeakMap<Store, Promise<void>>();
  const check = byStore.get(store) ?? compare(ruleIndex, store).catch(() => void byStore.delete(store));
  checked.set(ruleIndex, byStore.set(store, check));
  return check;
}

async function compare({ policy }: RuleIndex, store: Store): Promise<void> {
  const counters: Counters = Object.fromEntries(
    policy.rules.flatMap(({ isShared, demands: { quota } }) => {
      if (!isShared || !quota) return [];
      const { argumentNames, expression } = quota.per;
      return [
        [quota.counter, argumentNames?.join(", ") ?? (expression ? (expression.source ?? "a function") : "nothing")],
      ];
    }),
  );
  const [space, key] = [`counters:${policy.name}`, "shared"];
  let before: Counters | undefined;
  await store.transact((read) => {
    before = read(space, key) as Counters | undefined;
    const isKnown = Object.entries(counters).every(([name, per]) => before?.[name] === per);
    // Until another limit appears, one that was taken out may yet turn out to have been renamed.
    return isKnown ? [] : [{ space, key, value: counters }];
  });
  for (const notice of before ? describeChanges(before, counters) : [])
    console.warn(`toolrail: in the policy "${policy.name}", ${notice}`);
}

function describeChanges(before: Counters, now: Counters): string[] {
  const only = (one: Counters, other: Counters): string[] =>
    Object.keys(one).filter((name) => !Object.hasOwn(other, name));
  const quoted = (names: string[]): string =>
    listed(
      names.map((name) => `"${name}"`),
      "and",
    );
  const [orphans, added] = [only(before, now), only(now, before)];
  const rekeyed = Object.keys(now).filter((name) => Object.hasOwn(before, name) && before[name] !== now[name]);
  return [
    ...(orphans.length > 0 && added.length > 0
      ? [
          `no rule reads the shared totals of ${quoted(orphans)} any more, and ${quoted(added)} is new. If the rule was renamed, add \`counter: ${orphans[0]}\` to its limit to keep what has been spent.`,
        ]
      : []),
    ...rekeyed.map(
      (name) =>
        `the shared limit "${name}" was counted per ${before[name]}, and now is per ${now[name]}. What has been spent counts only where both give the same values, in the same order.`,
    ),
  ];
}
