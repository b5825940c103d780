import { unreadable, type Word } from "./words.ts";

/** What a command runs in its turn: another command, or a line of shell. */
export type Inner = { readonly command: readonly Word[] } | { readonly script: Word };

type Wrapper = (args: readonly Word[], input: Word | undefined) => Inner[];

/** The words that `xargs` will add. */
export const UNKNOWN_WORDS: Word = { text: "", isLiteral: false };

interface Options {
  /** Each option given, with its value. */
  readonly given: ReadonlyMap<string, string>;
  readonly rest: readonly Word[];
}

/**
 * `known` lists the options: `-u:` takes a value, and `-i?` takes one only if it is attached. Any other option is an
 * error, since it may or may not take the next word.
 */
function readOptions(args: readonly Word[], known: string): Options {
  const marks = new Map(known.split(" ").map((option) => [option.replace(/[:?]$/, ""), option.at(-1)]));
  const given = new Map<string, string>();
  let at = 0;
  const take = (name: string, attached: string | undefined): boolean => {
    if (!marks.has(name)) throw unreadable(`the option ${name.slice(0, 40)} of a command that runs another`);
    const mark = marks.get(name);
    given.set(name, attached ?? (mark === ":" ? (args[at++]?.text ?? "") : ""));
    return mark === ":" || mark === "?";
  };
  for (let text = args[0]?.text; text?.startsWith("-"); text = args[at]?.text) {
    at++;
    if (text === "--") break;
    if (text === "--help" || text === "--version") return { given, rest: [] };
    const [, long, value] = /^(--[^=]*|-\d*$)(?:=(.*))?/s.exec(text) ?? [];
    if (long !== undefined) take(long.replace(/^-\d+$/, "-N"), value);
    else
      for (let letter = 1; letter < text.length && !take(`-${text[letter]}`, text.slice(letter + 1) || undefined); )
        letter++;
  }
  return { given, rest: args.slice(at) };
}

/** Options, then `operands` words of its own, then the command. */
function prefix(known: string, operands = 0): Wrapper {
  return (args) => {
    const { rest } = readOptions(args, known);
    return [{ command: rest.slice(operands) }];
  };
}

function withAssignments(known: string): Wrapper {
  return (args) => {
    const { rest } = readOptions(args, known);
    const name = rest.findIndex(({ text, isLiteral }) => !(isLiteral ? /=/ : /^\w+=/).test(text));
    return name < 0 ? [] : [{ command: rest.slice(name) }];
  };
}

function joined(words: readonly Word[]): Inner[] {
  const text = words.map((word) => word.text).join(" ");
  return [{ script: { text, isLiteral: words.every((word) => word.isLiteral) } }];
}

function withPlaceholder(words: readonly Word[], placeholder: string): Word[] {
  return words.map((word) => (word.text.includes(placeholder) ? { ...word, isLiteral: false } : word));
}

/** A script in a file is not read, just as a program is not. */
function scriptIn(file: Word | undefined, input: Word | undefined): Inner[] {
  if (file && !file.isLiteral) throw unreadable("a script's name is not literal");
  if (file && !/(?:^|\/)(?:dev|proc)\//.test(file.text)) return [];
  if (!input || (file && file.text !== "/dev/stdin"))
    throw unreadable("a shell reads its commands from another's output");
  return [{ script: input }];
}

const shell: Wrapper = (args, input) => {
  let [letters, at] = ["", 0];
  for (let word = args[0]; word?.isLiteral && /^[-+]/.test(word.text); word = args[at]) {
    const { text } = word;
    at++;
    if (text === "--" || text === "-") break;
    if (text === "--help" || text === "--version") return [];
    if (!/^(?:[-+][a-z]+|--(?:login|noprofile|norc|posix|noediting|restricted|verbose))$/i.test(text))
      throw unreadable("an option of a shell");
    if (text.startsWith("--")) continue;
    letters += text;
    at += text.replace(/[^o]/gi, "").length;
  }
  const operand = args[at];
  if (!letters.includes("c")) return scriptIn(letters.includes("s") ? undefined : operand, input);
  return [{ script: operand ?? UNKNOWN_WORDS }];
};

const xargs: Wrapper = (args) => {
  const { given, rest } = readOptions(
    args,
    "-0 -o -p -r -t -x -a: -d: -E: -I: -J: -L: -n: -P: -s: -e? -i? -l? --null --no-run-if-empty --verbose --exit " +
      "--arg-file: --delimiter: --max-args: --max-procs: --max-chars: --max-lines? --replace?",
  );
  const placeholder = ["-I", "-J", "-i", "--replace"].map((name) => given.get(name)).find((text) => text !== undefined);
  if (rest.length === 0) return [];
  return [
    { command: [...(placeholder === undefined ? rest : withPlaceholder(rest, placeholder || "{}")), UNKNOWN_WORDS] },
  ];
};

const find: Wrapper = (args) => {
  const commands: Word[][] = [];
  let open: Word[] | undefined;
  for (const word of args) {
    if (word.text === ";" || (word.text === "+" && open?.at(-1)?.text === "{}")) open = undefined;
    else if (open) open.push(word);
    else if (/^-(?:exec|ok)(?:dir)?$/.test(word.text)) {
      open = [];
      commands.push(open);
    }
  }
  return commands.map((words) => ({ command: withPlaceholder(words, "{}") }));
};

const afterDashes = (args: readonly Word[]): readonly Word[] => (args[0]?.text === "--" ? args.slice(1) : args);
const source: Wrapper = (args, input) => scriptIn(afterDashes(args)[0], input);
const timeout = prefix("-k: -s: -v -f -p --kill-after: --signal: --verbose --foreground --preserve-status", 1);

const WRAPPERS: ReadonlyMap<string, Wrapper> = new Map(
  Object.entries<Wrapper>({
    ...Object.fromEntries(["sh", "bash", "rbash", "dash", "ash", "ksh", "mksh", "zsh"].map((name) => [name, shell])),
    source,
    ".": source,
    eval: (args) => joined(afterDashes(args)),
    trap: (args) => {
      const { rest } = readOptions(args, "-N -l -p -");
      return args[0]?.text === "-" || (rest.length < 2 && rest[0]?.isLiteral) ? [] : joined(rest.slice(0, 1));
    },
    watch: (args) => {
      const { given, rest } = readOptions(args, "-n: -d? -b -c -e -g -t -x --interval: --no-title");
      return given.has("-x") ? [{ command: rest }] : joined(rest);
    },
    alias: (args) => {
      if (args.every(({ text, isLiteral }) => isLiteral && !text.includes("="))) return [];
      throw unreadable("it defines an alias");
    },
    command: (args) => {
      const { given, rest } = readOptions(args, "-p -v -V");
      return given.has("-v") || given.has("-V") ? [] : [{ command: rest }];
    },
    env: withAssignments("- -i -0 -v -u: -C: --ignore-environment --null --unset: --chdir:"),
    sudo: withAssignments(
      "-A -b -E -H -k -K -l -n -P -S -v -u: -g: -D: -p: --non-interactive --preserve-env? --set-home --user: --group:",
    ),
    doas: prefix("-n -u:"),
    exec: prefix("-c -l -a:"),
    builtin: prefix(""),
    noglob: prefix(""),
    nocorrect: prefix(""),
    busybox: prefix(""),
    nohup: prefix(""),
    nice: prefix("-N -n: --adjustment:"),
    ionice: prefix("-t -c: -n:"),
    setsid: prefix("-c -f -w --fork --wait"),
    stdbuf: prefix("-i: -o: -e: --input: --output: --error:"),
    time: prefix("-a -l -p -q -v -f: -o: --verbose --format: --output:"),
    flock: prefix("-n -o -s -u -x -w: -E: --nonblock --shared --exclusive --timeout:", 1),
    chroot: prefix("--userspec:", 1),
    timeout,
    gtimeout: timeout,
    xargs,
    find,
  }),
);

/** These take commands in a form that is not read here. */
const OTHER_RUNNERS = new Set("su runuser script parallel fish csh tcsh pwsh powershell cmd".split(" "));

/** What `program` runs, given these arguments and this standard input. */
export function innerOf(program: string, args: readonly Word[], input: Word | undefined): Inner[] {
  if (OTHER_RUNNERS.has(program)) throw unreadable(`${program} runs commands of its own`);
  const inner = WRAPPERS.get(program)?.(args, input) ?? [];
  // The unknown words may have been taken for the wrapper's own, and hold the command.
  if (args.at(-1) === UNKNOWN_WORDS && inner.some((one) => "command" in one && one.command.length === 0))
    throw unreadable("xargs supplies a command's name");
  return inner;
}
