import { isRecord } from "../json.ts";
import { compiled, type Policy } from "../policy/policy.ts";
import type { FactLoaders } from "../rules/loaded-values.ts";

/** By fact: its value, or a map from each key to its value, nested once for each further part of the key. */
export type Loaded = Readonly<Record<string, unknown>>;

export function loadedFactNames(policy: Policy): string[] {
  return [...compiled(policy).facts.values()].filter(({ needs }) => needs.includes("loaders")).map(({ name }) => name);
}

/** Loaders that answer from what a scenario says at the moment. */
export function standInLoaders(policy: Policy, current: () => Loaded): FactLoaders {
  const field = (value: unknown, name: unknown): unknown =>
    isRecord(value) && Object.hasOwn(value, String(name)) ? value[String(name)] : undefined;
  return Object.fromEntries(
    loadedFactNames(policy).map((name) => [name, (key: unknown) => [name, key ?? []].flat().reduce(field, current())]),
  );
}
