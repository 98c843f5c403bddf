/** Parses a file's patch into numbered lines, groups them into hunks, and marks words. Pure. */
import { diffWordsWithSpace } from "diff";

const CONTEXT_LINES = 3;
const MAX_MARKED_CHARS = 400;
const MAX_WORD_EDITS = 12;
/** How far above a hunk its heading is looked for. */
const MAX_HEADING_DISTANCE = 500;

export interface PatchLine {
  kind: "same" | "added" | "removed";
  text: string;
  /** The line's number in the old file. For an added line, that of the next old line. */
  before: number;
  /** Likewise in the new file. */
  after: number;
  /** The line that replaces this one, or that it replaces. */
  partner?: PatchLine;
  endsWithoutNewline?: boolean;
}

/** The lines from `start` up to `end`, with the header that git gives them. */
export interface PatchHunk {
  start: number;
  end: number;
  header: string;
  /** The nearest line above that seems to begin a function or a section. */
  heading: string;
}

/** The names of a line's syntax colours, each with the length of the text that it covers. */
export type LineColors = readonly (readonly [length: number, scope: string])[];

export interface LinePiece {
  text: string;
  scope: string;
  changed: boolean;
}

/** The number by which a person names a line: its old one only if it was removed. */
export const numberOf = (line: PatchLine) => (line.kind === "removed" ? line.before : line.after);

/** Parses a patch whose context is the whole file. */
export function parsePatch(patch: string): PatchLine[] {
  let [before, after] = [1, 1];
  const lines: PatchLine[] = [];
  for (const row of patch.split("\n")) {
    const text = row.slice(1).replace(/\r$/, "");
    if (row[0] === "+") lines.push({ kind: "added", text, before, after: after++ });
    else if (row[0] === "-") lines.push({ kind: "removed", text, before: before++, after });
    else if (row[0] === " ") lines.push({ kind: "same", text, before: before++, after: after++ });
    else if (row[0] === "\\" && lines.length) lines.at(-1)!.endsWithoutNewline = true;
  }
  for (let at = 0; at < lines.length;) {
    const { removed, added } = changeAt(lines, at);
    if (removed.length === added.length) {
      removed.forEach((line, n) => ([line.partner, added[n]!.partner] = [added[n], line]));
    }
    at += removed.length + added.length || 1;
  }
  return lines;
}

/** The removed lines that begin at an index, and the added ones that follow them. */
export function changeAt(lines: readonly PatchLine[], start: number) {
  let [middle, end] = [start, start];
  while (lines[end]?.kind === "removed") middle = ++end;
  while (lines[end]?.kind === "added") end++;
  return { removed: lines.slice(start, middle), added: lines.slice(middle, end) };
}

/** The hunks that `git diff` would print with three lines of context. */
export function hunksOf(lines: readonly PatchLine[]): PatchHunk[] {
  const ranges: { start: number; end: number }[] = [];
  lines.forEach((line, index) => {
    if (line.kind === "same") return;
    const start = Math.max(0, index - CONTEXT_LINES);
    const end = Math.min(lines.length, index + 1 + CONTEXT_LINES);
    const last = ranges.at(-1);
    if (last && start <= last.end) last.end = end;
    else ranges.push({ start, end });
  });
  return ranges.map(({ start, end }) => {
    const own = lines.slice(start, end);
    const span = (first: number, absent: PatchLine["kind"]) => {
      const count = own.filter(({ kind }) => kind !== absent).length;
      return count === 1 ? `${first}` : `${count ? first : first - 1},${count}`;
    };
    const header = `@@ -${span(own[0]!.before, "added")} +${span(own[0]!.after, "removed")} @@`;
    const above = lines.slice(Math.max(0, start - MAX_HEADING_DISTANCE), start);
    const heading = above.findLast(({ text }) => /^[A-Za-z_$]/.test(text))?.text ?? "";
    return { start, end, header, heading };
  });
}

/** The lines of the old file or of the new one. */
export function sideOf(lines: readonly PatchLine[], side: "before" | "after"): PatchLine[] {
  return lines.filter(({ kind }) => kind !== (side === "before" ? "added" : "removed"));
}

/** The line cut into parts, if only a few of its words differ from its partner's. */
function wordsOf({ kind, text, partner }: PatchLine): { text: string; changed: boolean }[] | null {
  if (!partner || text.length + partner.text.length > MAX_MARKED_CHARS) return null;
  const [old, next] = kind === "removed" ? [text, partner.text] : [partner.text, text];
  const parts = diffWordsWithSpace(old, next, { maxEditLength: MAX_WORD_EDITS });
  if (!parts?.some(({ added, removed, value }) => !added && !removed && value.trim())) return null;
  return parts
    .filter((part) => !(kind === "removed" ? part.added : part.removed))
    .map((part) => ({ text: part.value, changed: part.added || part.removed }));
}

/** Cuts a line wherever its colour changes, or a changed word begins or ends. */
export function piecesOf(line: PatchLine, colors: LineColors = []): LinePiece[] {
  const pieces: LinePiece[] = [];
  let [next, left, scope] = [0, 0, ""];
  for (const word of wordsOf(line) ?? [{ text: line.text, changed: false }]) {
    for (let rest = word.text; rest;) {
      if (!left) [left, scope] = colors[next++] ?? [Infinity, ""];
      const text = rest.slice(0, left);
      pieces.push({ text, scope, changed: word.changed });
      [rest, left] = [rest.slice(text.length), left - text.length];
    }
  }
  return pieces;
}
