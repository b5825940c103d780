import { canonicalJson } from "../../json.ts";
import { isSameRequest, isSameRun, joinBlocks, withCallIds, withoutTwins } from "./duplicates.ts";
import { endOf, type ModelSpan, type Span, startOf, type ToolSpan } from "./span.ts";

/** The model and tool spans of one trace, in order of time, each real call once. */
export class SpanTree {
  readonly models: ModelSpan[];
  readonly tools: ToolSpan[];
  readonly #byId: Map<string, Span>;

  constructor(spans: readonly Span[]) {
    // By id, since an exporter that retries sends a span twice.
    this.#byId = new Map(spans.map((span) => [span.id, span]));
    const sorted = [...this.#byId.values()].sort((a, b) => startOf(a) - startOf(b) || endOf(a) - endOf(b));
    const copies = new Set(sorted.flatMap((span) => this.#copiesOf(span)));
    const models = sorted.filter((span) => span.kind === "model").filter((span) => !copies.has(span));
    const tools = sorted.filter((span) => span.kind === "tool").filter((span) => !copies.has(span));
    const areTwins = (one: ModelSpan, other: ModelSpan): boolean =>
      isSameRequest(one, other) && this.ownerOf(one) === this.ownerOf(other);
    this.tools = withoutTwins(tools, isSameRun);
    this.models = joinBlocks(withoutTwins(models, areTwins, withCallIds), this.tools);
  }

  /** The agent, or the tool that acts as one, that a span belongs to. */
  ownerOf(span: Span): Span | undefined {
    return this.#ancestor(span, (other) => other.kind === "agent" || other.kind === "tool");
  }

  /** A subagent's spans are not always children of the tool that runs it, but they lie within its time. */
  isInsideTool(model: ModelSpan): boolean {
    if (this.#ancestor(model, (other) => other.kind === "tool")) return true;
    return this.tools.some((tool) => startOf(tool) < startOf(model) && endOf(model) < endOf(tool));
  }

  /** A framework and the client under it each record the same call. Returns the spans to leave out. */
  #copiesOf(span: Span): Span[] {
    if (span.kind === "model") {
      const nested = [span];
      for (
        let outer = this.#outer(span);
        outer?.kind === "model" && !nested.includes(outer);
        outer = this.#outer(outer)
      ) {
        nested.push(outer);
      }
      const best = nested.find((model) => model.response) ?? span;
      return nested.filter((model) => model !== best);
    }
    const outer = span.kind === "tool" ? this.#outer(span) : undefined;
    if (span.kind !== "tool" || outer?.kind !== "tool" || outer.tool !== span.tool) return [];
    return !span.args || !outer.args || canonicalJson(span.args) === canonicalJson(outer.args) ? [span] : [];
  }

  #outer(span: Span): Span | undefined {
    return this.#ancestor(span, (other) => other.kind !== "other");
  }

  #ancestor(span: Span, test: (other: Span) => boolean): Span | undefined {
    let other: Span | undefined = span;
    // Counted, since a damaged file can make a span its own ancestor.
    for (let hops = 0; other && hops < this.#byId.size; hops++) {
      other = other.parent === undefined ? undefined : this.#byId.get(other.parent);
      if (other && other !== span && test(other)) return other;
    }
    return undefined;
  }
}
