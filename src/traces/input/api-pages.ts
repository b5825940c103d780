import { type Fields, fieldsOf } from "../formats/message-format.ts";

/** Notes the pages of Langfuse's and LangSmith's APIs in one file, in any order, to tell whether some are missing. */
export class ApiPages {
  /** By the kind of item, since observations and scores are fetched apart. */
  readonly #numbered = new Map<string, { readonly seen: Set<number>; total: number }>();
  #hasCursor = false;
  #hasLastPage = false;

  add({ meta, cursors, data }: Fields): void {
    const { page, totalPages, cursor } = fieldsOf(meta);
    if (typeof page === "number" && typeof totalPages === "number") this.#addNumbered(data, page, totalPages);
    else if (cursor || fieldsOf(cursors).next) this.#hasCursor = true;
    else if (meta || cursors) this.#hasLastPage = true;
  }

  /** A sentence for each query that is not whole. */
  get gaps(): string[] {
    const gaps = [...this.#numbered.values()]
      .filter(({ seen, total }) => seen.size < total)
      .map(({ seen, total }) => `it holds ${seen.size} of the API's ${total} pages`);
    return this.#hasCursor && !this.#hasLastPage ? [...gaps, "each of its pages has a cursor to a next one"] : gaps;
  }

  #addNumbered(items: unknown, page: number, total: number): void {
    if (!Array.isArray(items) || items.length === 0) return;
    const first = fieldsOf(items[0]);
    const kind = ["startTime", "dataType"].find((key) => key in first) ?? "";
    const pages = this.#numbered.get(kind) ?? { seen: new Set(), total };
    // A project that is in use grows between two requests.
    this.#numbered.set(kind, { seen: pages.seen.add(page), total: Math.max(pages.total, total) });
  }
}
