import { SetupError } from "../errors.ts";
import type { OpenOptions } from "./options.ts";

/**
 * For a host that takes these from its framework. Ignored, `id: userId` would look like a limit for each user and not
 * be one. `instead` says, of each option that the host does not take, where it gets the value.
 */
export function refuseOpenOptions(
  options: object,
  host: string,
  instead: Readonly<Partial<Record<keyof OpenOptions | "conversation", string>>>,
): void {
  for (const [name, advice] of Object.entries(instead)) {
    if (Reflect.get(options, name) !== undefined) throw new SetupError(`${host} takes no \`${name}\`. ${advice}`);
  }
}
