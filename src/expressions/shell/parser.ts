import type * as Unbash from "unbash";
import { errorMessage } from "../../json.ts";
import requireParser from "./require-parser.cjs";

let parser: typeof Unbash | undefined;

/** Loaded when a policy that calls `commands()` is compiled, so it is ready before any decision. */
export function shellParser(): typeof Unbash {
  try {
    parser ??= requireParser() as typeof Unbash;
    return parser;
  } catch (error) {
    throw new Error(`commands() needs the package unbash, which could not be loaded: ${errorMessage(error)}`);
  }
}
