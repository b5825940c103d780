import { availableParallelism, cpus, type } from "node:os";
import type { Figure } from "./figure.ts";

export interface Row {
  readonly measure: string;
  readonly figure: string;
  readonly ratio?: string;
  readonly target?: { readonly text: string; readonly met: boolean };
}

export function formatNumber(value: number): string {
  return value.toLocaleString("en-US", { maximumSignificantDigits: 3 });
}

export function formatSpread(spread: number): string {
  return `±${Math.round(spread * 100)}%`;
}

/** The figure is in microseconds. */
export function formatTime({ median, spread }: Figure): string {
  const [unit, size] = median >= 1e6 ? ["s", 1e6] : median >= 1e3 ? ["ms", 1e3] : ["µs", 1];
  return `${formatNumber(median / size)} ${unit} ${formatSpread(spread)}`;
}

/** The cells for a cost that may be at most `limit` times that of `baseline`. */
export function compare(ratio: number, baseline: string, limit?: number): Pick<Row, "ratio" | "target"> {
  const target = limit === undefined ? undefined : { text: `within ${limit}×`, met: ratio <= limit };
  return { ratio: `${ratio.toFixed(2)}× ${baseline}`, target };
}

export function formatTable(rows: readonly Row[]): string {
  const lines = rows.map(({ measure, figure, ratio = "", target }) => [
    measure,
    figure,
    ratio,
    target ? `${target.text}: ${target.met ? "met" : "**missed**"}` : "",
  ]);
  return [["Measure", "Figure", "Compared", "Target"], ["---", "---:", "---", "---"], ...lines]
    .map((cells) => `| ${cells.join(" | ")} |`)
    .join("\n");
}

export function describeMachine(): string {
  return `Measured on ${availableParallelism()} cores of ${cpus()[0]?.model.trim()}, with ${type()} and Node ${process.versions.node}.`;
}

export function formatBytes(bytes: number): string {
  return bytes >= 1e6 ? `${formatNumber(bytes / 1e6)} MB` : `${formatNumber(bytes / 1e3)} kB`;
}
