interface Place {
  readonly file?: string;
  readonly line?: number;
  readonly column?: number;
}

/** One rule's part in a finding. */
export interface ChainLink extends Place {
  /** A rule's id, or a setting such as `finish.maxSteps`. */
  readonly rule: string;
  readonly message: string;
}

export interface CheckFinding extends Place {
  readonly code:
    | "unknown-name"
    | "never-runs"
    | "never-finishes"
    | "switched-off"
    | "runs-out"
    | "never-picked"
    | "could-mend"
    | "uncovered"
    | "unused-name"
    | "undecided";
  readonly message: string;
  /** The agent's tools that it is about. */
  readonly tools: readonly string[];
  /** The rules behind it, from the tool or the answer outwards. */
  readonly chain: readonly ChainLink[];
}

export interface ToolPath {
  readonly tool: string;
  /** Turns, each a list of steps, each a list of the tools called together. `null` if no path was found. */
  readonly turns: readonly (readonly (readonly string[])[])[] | null;
  /** The path is open only once a `first` rule has lapsed. */
  readonly needsLapse: boolean;
  /** The enforced rules that cover the tool. Their conditions on data still apply on this path. */
  readonly rules: readonly string[];
}

export interface ToolCoverage {
  readonly tool: string;
  /** From the policy's `readOnly`, else the tool's annotations, else a guess from its name. */
  readonly effect: "read" | "write" | "unknown";
  /** The enforced rules that cover it. */
  readonly rules: readonly string[];
  /** Those in `warn` mode. */
  readonly warnRules: readonly string[];
}

export interface CheckReport {
  readonly errors: readonly CheckFinding[];
  readonly warnings: readonly CheckFinding[];
  /** Nothing is wrong, but the agent could do better. */
  readonly hints: readonly CheckFinding[];
  /** Each of the agent's tools. */
  readonly coverage: readonly ToolCoverage[];
  /** With `explain`: the text for the system prompt. */
  readonly prompt?: string;
  /** With `explain`: the shortest path to each guarded tool. */
  readonly paths?: readonly ToolPath[];
  /** With `graph`: a Mermaid flowchart. */
  readonly graph?: string;
}
