import { evaluate, link, list, matches, names, ownKeys, THINK } from "./expressions.ts";
import { factsOf } from "./facts.ts";
import {
  callsOf,
  covers,
  enforced,
  hasThinkTool,
  outcomeOf,
  rulesOf,
  stepsIn,
  succeeded,
  successesOf,
} from "./history.ts";
import { asks, blocks, breach, debts, hasFreshThought, thoughtsInARow } from "./rules.ts";
import { holdsBack, pendingFirsts, selected } from "./steering.ts";

export const SIGNAL = { marker: "DONE", values: ["YES", "NO"] };

const ids = (rules) => rules.map((rule) => rule.id);

/** One conversation under the policy reference, read as literally as can be. It shares no code with the engine. */
export class Model {
  steps = [];
  turn = 0;
  messages = [];
  context = {};

  /** `everyChat` is the list of the conversations that share a store. */
  constructor(policy, tools, everyChat = []) {
    this.policy = policy;
    this.rules = rulesOf(policy);
    this.finish = { maxSteps: Infinity, maxRefusals: 5, retries: 2, ...policy.finish };
    this.tools = hasThinkTool(policy) ? [...tools, THINK] : tools;
    this.everyChat = everyChat;
    everyChat.push(this);
  }

  startTurn(pick, text) {
    this.turn += 1;
    this.messages.push({ turn: this.turn, text });
    this.pick = pick;
  }

  firstOf(patterns) {
    return this.tools.find((tool) => names(list(patterns)[0], tool));
  }

  plan(now) {
    const rules = this.rules.filter(enforced);
    const [first] = pendingFirsts(this, now).filter(enforced);
    const blocked = this.tools.filter(
      (tool) =>
        this.#capped() ||
        !selected(this).includes(tool) ||
        (first && holdsBack(this, first, tool)) ||
        (tool === THINK && this.#thoughtEnough()) ||
        rules.some((rule) => blocks(this, rule, tool, now)),
    );
    const asked = stepsIn(this, "turn").at(-1)?.wantsThought ? THINK : undefined;
    const [only, ...others] = this.tools.filter((tool) => names(first?.tools ?? asked, tool));
    const waits =
      !hasFreshThought(this, this.steps.length) &&
      rules.some((rule) => rule.think && covers(rule, { tool: only ?? "", context: this.context }));
    const forced = only && others.length === 0 && !blocked.includes(only) && !waits ? only : null;
    return { blocked, forced, mayFinish: this.#owed(now).length === 0 };
  }

  /** Each call is `{ tool, args, approved, ending }`. */
  step(requests, { truncated, now, finishedAt }) {
    const start = { capped: this.#capped(), truncated, firsts: pendingFirsts(this, now) };
    const retriesLeft = this.#retriesLeft();
    const step = { turn: this.turn, calls: [], spentRetry: start.capped };
    const place = { context: this.context, at: now, turn: this.turn, step: this.steps.length };
    this.steps.push(step);

    const decisions = requests.map(({ tool, args }) => {
      const call = { tool, args, ...place };
      const decision = this.#judge(call, start);
      step.calls.push(Object.assign(call, { admitted: decision.verdict === "allow", refusedBy: decision.rules }));
      return decision;
    });
    for (const [position, call] of step.calls.entries()) {
      if (decisions[position].verdict !== "ask") continue;
      const { approved } = requests[position];
      const decision = this.#judge(call, start, approved);
      Object.assign(call, { admitted: decision.verdict === "allow", refusedBy: decision.rules, rejected: !approved });
      decisions[position] = decision;
    }
    for (const [position, call] of step.calls.entries()) {
      if (call.admitted) Object.assign(call, outcomeOf(this.policy, call, requests[position].ending), { finishedAt });
    }

    const terminal = step.calls.some((call) => names(this.finish.terminal, call.tool));
    if (start.capped && !retriesLeft) return { decisions, ended: "failed" };
    const ends = terminal && step.calls.every(succeeded) && this.#owed(finishedAt).length === 0;
    return { decisions, ended: ends ? "final" : undefined };
  }

  answer(response, { truncated, malformed, stopped, now }) {
    const text = response.split("</think>").at(-1).split("<think>")[0];
    const { signal, check } = this.finish;
    const owed = this.#owed(now);
    const unusable = [
      malformed && "finish.malformed",
      truncated && "finish.truncated",
      stopped && "finish.stopped",
      text.startsWith("<function=") && "finish.malformed",
      !text.trim() && "finish.empty",
    ];
    const unmet = [
      ...owed,
      signal && !text.startsWith("DONE: YES") && "finish.signal",
      check && evaluate(check, { text }) !== true && "finish.check",
      Object.entries(this.finish.claims ?? {}).some(([tool, word]) => text.includes(word) && !this.#did(tool)) &&
        "finish.claims",
    ];
    const reasons = unusable.some(Boolean) ? [unusable.find(Boolean)] : unmet.filter(Boolean);
    const hopeless = !this.#retriesLeft() || (this.#capped() && owed.length > 0);
    const status = reasons.length === 0 ? "final" : hopeless ? "failed" : "retry";
    const spentRetry = status === "retry";
    const isThought = (id) => this.rules.find((rule) => rule.id === id)?.followedBy === THINK;
    const wantsThought = spentRetry && owed.length > 0 && owed.every(isThought);
    this.steps.push({ turn: this.turn, calls: [], answer: status, spentRetry, wantsThought });
    return { status, reasons };
  }

  #judge(call, { capped, truncated, firsts }, approved) {
    call.known = factsOf(this, call.at, true, call);
    const alone = [
      capped && "finish.capped",
      truncated && "call.truncated",
      !this.tools.includes(call.tool) && "call.unknown",
      !selected(this).includes(call.tool) && "select.other",
    ].find(Boolean);
    if (alone) return { verdict: "refuse", rules: [alone], warnings: [], fixes: {} };

    const terminal = names(this.finish.terminal, call.tool);
    const fixOf = (rule) => {
      if (rule.first && firsts.includes(rule)) {
        const itsTurn = rule === firsts[0] || rule === firsts.find(enforced);
        if ((itsTurn && holdsBack(this, rule, call.tool, call)) || (terminal && !names(rule.tools, call.tool))) {
          return [{ tool: this.firstOf(rule.tools), args: {} }];
        }
      }
      if (terminal && rule.followedBy && !this.#wouldPay(rule, call)) return [];
      if (asks(this, rule, call) && (!enforced(rule) || approved === false) && covers(rule, call)) return [];
      return breach(this, rule, call);
    };
    const broken = this.rules.filter(fixOf);
    const builtIn = [
      call.tool === THINK && !call.args.thought?.trim() && "think.incomplete",
      call.tool === THINK && this.#thoughtEnough() && "think.maxInARow",
      terminal && this.#missing().some((tool) => !matches(tool, call)) && "finish.requires",
    ];
    const refusing = [...ids(broken.filter(enforced)), ...builtIn.filter(Boolean)];
    const asking = this.rules.filter(
      (rule) => asks(this, rule, call) && enforced(rule) && covers(rule, call) && !approved,
    );
    return {
      verdict: refusing.length > 0 ? "refuse" : asking.length > 0 ? "ask" : "allow",
      rules: refusing.length > 0 ? refusing : ids(asking),
      warnings: ids(broken.filter((rule) => !enforced(rule))),
      // The reference gives the fix of these kinds only.
      fixes: Object.fromEntries(
        broken
          .filter((rule) => enforced(rule) && (rule.after || rule.first || rule.think || rule.allow || rule.limit))
          .map((rule) => [rule.id, fixOf(rule)]),
      ),
    };
  }

  #wouldPay(rule, call) {
    const { tool, same } = link(rule.followedBy);
    return debts(this, rule).every(
      (debt) => matches(tool, call) && debt.step < call.step && ownKeys(same, call)?.includes(debt.key),
    );
  }

  #did(tool) {
    return successesOf(this, tool, callsOf(this, tool, "turn").length > 0 ? "turn" : "conversation").length > 0;
  }

  #missing() {
    return list(this.finish.requires).filter((tool) => successesOf(this, tool, "turn").length === 0);
  }

  #owed(now) {
    const indebted = this.rules.filter((rule) => rule.followedBy && debts(this, rule).length > 0);
    const rules = [...pendingFirsts(this, now), ...indebted].filter(enforced);
    return [...ids(rules), ...(this.#missing().length > 0 ? ["finish.requires"] : [])];
  }

  #thoughtEnough() {
    return thoughtsInARow(this) >= (this.policy.think?.maxInARow ?? 3);
  }

  #retriesLeft() {
    return stepsIn(this, "turn").filter((step) => step.spentRetry).length < this.finish.retries;
  }

  #capped() {
    const marks = stepsIn(this, "turn").map((step) =>
      step.answer ? "a" : step.calls.some((call) => call.admitted) ? "c" : "r",
    );
    const { maxSteps, maxRefusals } = this.finish;
    return marks.filter((mark) => mark !== "a").length >= maxSteps || marks.join("").includes("r".repeat(maxRefusals));
  }
}
