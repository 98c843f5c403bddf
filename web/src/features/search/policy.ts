/** Search results as the rows of a list. Pure. */
import type { FoundLine, SearchResult } from "../../protocol/generated";

export type SearchRow =
  | { kind: "terminal"; terminal: string; count: number; omitted: number; error: string | null }
  | { kind: "line"; terminal: string; line: FoundLine };

const CHARS_BEFORE_MATCH = 40;

/** A terminal's latest line comes first. Terminals keep the order in which they answered. */
export function rowsOf(results: readonly SearchResult[]): SearchRow[] {
  const byTerminal = new Map<string, SearchResult[]>();
  for (const found of results) {
    byTerminal.set(found.terminal, [...(byTerminal.get(found.terminal) ?? []), found]);
  }
  return [...byTerminal].flatMap(([terminal, parts]): SearchRow[] => {
    const lines = parts.flatMap((part) => part.lines).reverse();
    const omitted = parts.reduce((sum, part) => sum + part.omitted, 0);
    const error = parts.find((part) => part.error)?.error ?? null;
    return [
      { kind: "terminal", terminal, count: lines.length + omitted, omitted, error },
      ...lines.map((line) => ({ kind: "line" as const, terminal, line })),
    ];
  });
}

/** The text before the match, the match, and the text after it. */
export function splitAtMatch({ text, start, end }: FoundLine): [string, string, string] {
  const points = [...text];
  const from = Math.max(0, start - CHARS_BEFORE_MATCH);
  const part = (first: number, last?: number) => points.slice(first, last).join("");
  return [(from ? "…" : "") + part(from, start), part(start, end), part(end)];
}

/** The index of the next matching line in a direction, skipping headings, or else `from`. */
export function nextLine(rows: readonly SearchRow[], from: number, step: 1 | -1): number {
  for (let at = from + step; rows[at]; at += step) if (rows[at]!.kind === "line") return at;
  return from;
}
