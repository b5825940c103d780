import { spawnSync } from "node:child_process";
import { dirname, join } from "node:path";
import { DIST, ROOT } from "../harness/built.ts";
import { summarise } from "../harness/figure.ts";
import { scratchFolder } from "../harness/scratch-folder.ts";
import { compare, formatTime, type Row } from "../harness/table.ts";

const ROUNDS = 21;
const POLICY = ["--policy", join(ROOT, "examples/coding/policy.yaml")];
const INSTALLED = ["sh", join(DIST, "cli/hook.sh"), ...POLICY];
const PLAIN = ["node", join(DIST, "cli/main.js"), "hook", ...POLICY];
const EVENTS = ["UserPromptSubmit", "PreToolUse", "PostToolUse", "PostToolBatch", "Stop"] as const;

export async function measure(): Promise<Row[]> {
  const home = scratchFolder();
  /** The CPU time of a whole process, in microseconds, and what it printed. */
  function run(args: string[], input = ""): [number, string] {
    const env = { PATH: `${dirname(process.execPath)}:${process.env.PATH}`, HOME: home, TIMEFORMAT: "%3U %3S" };
    const { status, stdout, stderr } = spawnSync("bash", ["-c", 'time "$@"', "bash", ...args], {
      env,
      input,
      encoding: "utf8",
    });
    if (status !== 0) throw new Error(stderr);
    return [stderr.split(" ").reduce((total, seconds) => total + Number(seconds) * 1e6, 0), stdout];
  }
  const send = (hook_event_name: string, command: string, id: string, program = INSTALLED): [number, string] => {
    const call = {
      tool_name: "Bash",
      tool_input: { command },
      tool_use_id: id,
      tool_response: { stdout: "ok\n".repeat(500) },
    };
    const texts = { prompt: "Run the tests.", last_assistant_message: "They pass." };
    return run(
      program,
      JSON.stringify({ hook_event_name, session_id: "s", cwd: home, ...texts, ...call, tool_calls: [call] }),
    );
  };

  // The first prompt makes the snapshot.
  const [first] = send("UserPromptSubmit", "", "first");
  if (!send("PreToolUse", "git push", "early")[1].includes("deny")) throw new Error("An untested push was passed.");
  const [empty, plain]: [number[], number[]] = [[], []];
  const times = EVENTS.map((): number[] => []);
  for (let round = 0; round < ROUNDS; round++) {
    for (const [index, event] of EVENTS.entries()) times[index]?.push(send(event, "npm test", `${round}`)[0]);
    empty.push(run(["node", "-e", ""])[0]);
    plain.push(send("PreToolUse", "ls", `plain ${round}`, PLAIN)[0]);
  }
  if (send("PreToolUse", "git push", "late")[1] !== "") throw new Error("A tested push was refused.");
  const baseline = summarise(empty);
  return [
    { measure: "An empty Node process", figure: formatTime(baseline) },
    ...EVENTS.map((event, index) => {
      const figure = summarise(times[index] ?? []);
      const ratio = compare(figure.median / baseline.median, "an empty process", 3);
      return { measure: `A hook event, as installed: ${event}`, figure: formatTime(figure), ...ratio };
    }),
    { measure: "The first prompt, which makes the snapshot", figure: formatTime(summarise([first])) },
    {
      measure: "A hook event with no snapshot: PreToolUse",
      figure: formatTime(summarise(plain)),
      ...compare(summarise(plain).median / baseline.median, "an empty process"),
    },
  ];
}
