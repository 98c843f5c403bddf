/** Search results as the rows of a list. Pure. */
import type {
  ConversationHits,
  FoundLine,
  FoundMessage,
  SearchResult,
} from "../../protocol/generated";

export type SearchRow = { terminal: string } &
  /** With `more`, the older part of its conversation was not searched. */
  (
    | {
        kind: "terminal";
        lines: number;
        omitted: number;
        messages: number;
        more: boolean;
        error: string | null;
      }
    | { kind: "line"; line: FoundLine }
    | { kind: "message"; message: FoundMessage }
  );

export type Found = SearchResult | ConversationHits;

const CHARS_BEFORE_MATCH = 40;

/** A terminal's messages come before its lines, each latest first. Terminals keep their order. */
export function rowsOf(results: readonly Found[]): SearchRow[] {
  const byTerminal = new Map<string, Found[]>();
  for (const found of results) {
    byTerminal.set(found.terminal, [...(byTerminal.get(found.terminal) ?? []), found]);
  }
  return [...byTerminal].flatMap(([terminal, parts]): SearchRow[] => {
    const screens = parts.filter((part) => "lines" in part);
    const conversations = parts.filter((part) => "messages" in part);
    const lines = screens.flatMap((part) => part.lines).reverse();
    const omitted = screens.reduce((sum, part) => sum + part.omitted, 0);
    const messages = conversations.flatMap((part) => part.messages).reverse();
    const more = conversations.some((part) => part.more);
    const error = parts.find((part) => part.error)?.error ?? null;
    return [
      {
        kind: "terminal",
        terminal,
        lines: lines.length + omitted,
        omitted,
        messages: messages.length,
        more,
        error,
      },
      ...messages.map((message) => ({ kind: "message" as const, terminal, message })),
      ...lines.map((line) => ({ kind: "line" as const, terminal, line })),
    ];
  });
}

/** The text before the match, the match, and the text after it. */
export function splitAtMatch({
  text,
  start,
  end,
}: FoundLine | FoundMessage): [string, string, string] {
  const points = [...text];
  const from = Math.max(0, start - CHARS_BEFORE_MATCH);
  const part = (first: number, last?: number) => points.slice(first, last).join("");
  return [(from ? "…" : "") + part(from, start), part(start, end), part(end)];
}

/** Identifies a row while more results arrive above it. */
export function keyOf(row: SearchRow): string {
  if (row.kind === "terminal") return row.terminal;
  if (row.kind === "line") return `${row.terminal} ${row.line.line}`;
  return `${row.terminal} ${row.message.session} ${row.message.message}`;
}

/** The index of the next match in a direction, skipping headings, or else `from`. */
export function nextLine(rows: readonly SearchRow[], from: number, step: 1 | -1): number {
  for (let at = from + step; rows[at]; at += step) if (rows[at]!.kind !== "terminal") return at;
  return from;
}
