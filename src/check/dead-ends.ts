import { counted, listed } from "../rules/words.ts";
import { ANSWER, type Constraint, need } from "./constraint.ts";
import { Machine } from "./machine.ts";
import { constraintsOf, type Subject } from "./policy-constraints.ts";
import type { ChainLink, CheckFinding } from "./report.ts";
import { Budget, fewestConstraints, POLICY_BUDGET, QUESTION_BUDGET, type Question, search } from "./search.ts";

/** Some constraints that shut out the same tools, or the answer after each of them. */
interface DeadEnd {
  readonly constraints: readonly Constraint[];
  readonly question: Question;
  readonly tools: string[];
}

/** Tools that can never run, and turns that can never finish. */
export class DeadEnds {
  readonly errors: CheckFinding[] = [];
  readonly warnings: CheckFinding[] = [];
  private readonly subject: Subject;
  private readonly whole: Machine;
  private readonly deciding = new Budget(POLICY_BUDGET);
  /** Apart, so that wording one error can't keep the next from being found. */
  private readonly wording = new Budget(POLICY_BUDGET / 5);
  private readonly undecided = new Set<string>();

  constructor(subject: Subject) {
    this.subject = subject;
    this.whole = new Machine(constraintsOf(subject, { lapses: true }));
    const firstTurn = this.ask(this.whole, { target: ANSWER, oneTurn: true }, ANSWER);
    const dead = this.findDeadTools();
    if (firstTurn) this.reportFirstTurn(firstTurn);
    else this.findBadDebts(subject.tools.filter((tool) => !dead.has(tool)));
    this.reportUndecided();
  }

  private findDeadTools(): Set<string> {
    const ends = grouped(this.subject.tools.flatMap((target) => this.ask(this.whole, { target }, target) ?? []));
    for (const end of ends) {
      const [tools, kinds] = [listed(end.tools, "and"), new Set(end.constraints.map(({ kind }) => kind))];
      if (kinds.size === 1 && kinds.has("off")) {
        this.warnings.push(
          this.finding("switched-off", `${tools} ${end.tools.length > 1 ? "are" : "is"} switched off.`, end),
        );
      } else this.errors.push(this.finding("never-runs", `${tools} can never run${this.cause(end)}.`, end));
    }
    return new Set(ends.flatMap(({ tools }) => tools));
  }

  private reportFirstTurn(end: DeadEnd): void {
    const later = search(this.whole, { target: ANSWER }, new Budget(QUESTION_BUDGET, this.wording));
    const which = later.status === "dead" ? "No turn can ever" : "The first turn can never";
    this.errors.push(this.finding("never-finishes", `${which} finish${this.cause(end)}.`, end));
  }

  private findBadDebts(tools: readonly string[]): void {
    const debtors = tools.filter((tool) => this.whole.where("harmers", tool).some(({ kind }) => kind === "debt"));
    const ends = debtors.flatMap((tool) => {
      const ran = need({ guards: new Set([ANSWER]), helpers: new Set([tool]), perTurn: true, sources: [] });
      return this.ask(new Machine([ran, ...this.whole.constraints]), { target: ANSWER }, tool) ?? [];
    });
    for (const end of grouped(ends)) {
      const message = `A turn in which ${listed(end.tools, "or")} runs can never finish${this.cause(end)}.`;
      this.errors.push(this.finding("never-finishes", message, end));
    }
  }

  private reportUndecided(): void {
    if (this.undecided.size === 0) return;
    const tools = [...this.undecided].filter((tool) => tool !== ANSWER);
    const what = listed([...(this.undecided.has(ANSWER) ? ["the answer"] : []), ...tools], "and");
    const message = `Dead ends are not ruled out for ${what}: there are too many orders of calls to try.`;
    this.warnings.push({ code: "undecided", message, tools, chain: [] });
  }

  private ask(machine: Machine, question: Question, about: string): DeadEnd | undefined {
    const tools = about === ANSWER ? [] : [about];
    const shut = machine.where("guards", question.target).find(({ kind }) => kind === "off");
    if (shut) return { constraints: [shut], question, tools };
    const found = search(machine, question, new Budget(QUESTION_BUDGET, this.deciding));
    if (found.status === "undecided") this.undecided.add(about);
    if (found.status !== "dead") return undefined;
    const constraints = fewestConstraints(found.constraints, question, new Budget(QUESTION_BUDGET, this.wording));
    return { constraints, question, tools };
  }

  private cause({ constraints, question }: DeadEnd): string {
    const uncapped = new Machine(constraints.filter(({ kind }) => kind !== "cap"));
    if (uncapped.constraints.length < constraints.length) {
      const found = search(uncapped, question, new Budget(QUESTION_BUDGET, this.wording));
      const isOneTurn = found.status === "open" && found.moves.every(Array.isArray);
      const steps = isOneTurn ? found.moves.length + Number(question.target !== ANSWER) : undefined;
      return steps ? `: that takes at least ${counted(steps, "step")}` : ": that takes too many steps";
    }
    const isPlainNeed = ({ kind, helpers, harmers, sources }: Constraint): boolean =>
      kind === "need" && helpers.size > 0 && harmers.size === 0 && sources.length < 2;
    const needsReply = constraints.some((constraint) => !constraint.isOpen(1));
    return constraints.every(isPlainNeed) && !needsReply ? ": the prerequisites form a cycle" : "";
  }

  private finding(code: CheckFinding["code"], message: string, end: DeadEnd): CheckFinding {
    const machine = new Machine(end.constraints);
    const involved = [...new Set([...machine.toolsBehind(end.question.target), ...end.tools])];
    const distance = ({ kind, guards }: Constraint): number =>
      kind === "cap" ? involved.length : involved.findIndex((tool) => guards.has(tool));
    const links = new Map<string, ChainLink>();
    for (const { sources, guards } of end.constraints.toSorted((one, other) => distance(one) - distance(other))) {
      for (const { id, path, says } of sources) {
        const message = says(involved.filter((tool) => guards.has(tool)));
        links.set(path.join(), { rule: id, message, ...this.subject.policy.locate(path, true) });
      }
    }
    const chain = [...links.values()];
    const { rule: _rule, message: _message, ...place } = chain[0] ?? { rule: "", message: "" };
    return { code, message, tools: end.tools, ...place, chain };
  }
}

/** Joins the dead ends that have the same rules behind them, such as those of the tools in one cycle. */
function grouped(ends: readonly DeadEnd[]): DeadEnd[] {
  const groups = new Map<string, DeadEnd>();
  for (const end of ends) {
    const paths = end.constraints.flatMap(({ sources }) => sources.map(({ path }) => path.join()));
    const key = paths.sort().join(" ");
    const group = groups.get(key);
    if (group) group.tools.push(...end.tools);
    else groups.set(key, end);
  }
  return [...groups.values()];
}
