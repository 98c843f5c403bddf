/** Parses a unified diff into numbered lines, and marks the words that changed. Pure. */
import { diffWordsWithSpace } from "diff";

const MAX_MARKED_CHARS = 400;
const MAX_WORD_EDITS = 12;
const HUNK = /^@@ -(\d+)(?:,\d+)? \+(\d+)/;

export interface PatchLine {
  kind: "hunk" | "same" | "added" | "removed" | "note";
  text: string;
  /** The line's number: in the old file for a removed line, and otherwise in the new one. */
  number: number;
  /** The text split into changed and unchanged parts, if only a few words changed. */
  words?: { text: string; changed: boolean }[];
}

export function parsePatch(patch: string): PatchLine[] {
  let [before, after] = [0, 0];
  const lines = patch.split("\n").flatMap((row): PatchLine | [] => {
    const hunk = HUNK.exec(row);
    const text = row.slice(1);
    if (hunk) {
      [before, after] = [Number(hunk[1]), Number(hunk[2])];
      return { kind: "hunk", text: row, number: after };
    }
    if (row[0] === "+") return { kind: "added", text, number: after++ };
    if (row[0] === "-") return { kind: "removed", text, number: before++ };
    if (row[0] === "\\") return { kind: "note", text: text.trim(), number: after };
    if (row[0] !== " ") return [];
    before++;
    return { kind: "same", text, number: after++ };
  });
  for (let at = 0; at < lines.length;) {
    const removed = consecutiveLines(lines, at, "removed");
    const added = consecutiveLines(lines, at + removed.length, "added");
    if (removed.length === added.length) removed.forEach((line, n) => markWords(line, added[n]!));
    at += removed.length + added.length || 1;
  }
  return lines;
}

function consecutiveLines(lines: PatchLine[], from: number, kind: PatchLine["kind"]): PatchLine[] {
  let end = from;
  while (lines[end]?.kind === kind) end++;
  return lines.slice(from, end);
}

function markWords(old: PatchLine, next: PatchLine): void {
  if (old.text.length + next.text.length > MAX_MARKED_CHARS) return;
  const parts = diffWordsWithSpace(old.text, next.text, { maxEditLength: MAX_WORD_EDITS });
  if (!parts?.some(({ added, removed, value }) => !added && !removed && value.trim())) return;
  const side = (own: "added" | "removed", other: "added" | "removed") =>
    parts.filter((part) => !part[other]).map((part) => ({ text: part.value, changed: part[own] }));
  old.words = side("removed", "added");
  next.words = side("added", "removed");
}
