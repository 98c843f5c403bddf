/** Tests when a view claims, keeps and gives up the size of its terminal. */
import { afterEach, beforeEach, expect, test, vi } from "vitest";
import type { Placement } from "../ladder/policy";
import { sizeThatFits, Sizing } from "./sizing";

beforeEach(() => void vi.useFakeTimers());
afterEach(() => void vi.useRealTimers());

const CELL = { width: 8, height: 16 };

/** Runs steps such as `fit:90` (the pane has 90 columns), and returns what the host was sent. */
function reported(script: string, remembered: string | null = null): string {
  const notes: string[] = [];
  const sizing = new Sizing(
    (note) => notes.push(note.type === "claim" ? "claim" : String(note.size?.cols ?? "none")),
    { get: () => remembered, set: (value) => (remembered = value) },
  );
  let placement: Placement = "tab";
  for (const [word, cols] of script.split(" ").map((step) => step.split(":"))) {
    const size = { cols: Number(cols), rows: 24 };
    if (word === "tile") placement = "tile";
    if (word === "fit" || word === "tile") sizing.measured({ size, cell: CELL, placement });
    if (word === "hide") sizing.measured(null);
    if (word === "pty") sizing.resized(size);
    if (word === "claim" || word === "typed") sizing[word](placement);
    if (word === "reopen") sizing.reopened();
    if (word === "wait") vi.runAllTimers();
  }
  return notes.join(" ");
}

test.each([
  ["only watching", "pty:120 fit:40 wait fit:50 wait", ""],
  ["a claim", "pty:120 fit:40 claim", "40 claim"],
  ["typing", "pty:120 fit:40 typed typed", "40 claim"],
  ["a claim while unmeasured", "pty:120 claim typed wait", ""],
  ["a claim made before measuring", "claim pty:120 fit:40", "40 claim"],
  ["a snapshot older than the claim", "fit:40 claim pty:120 pty:40 wait fit:50", "40 claim 50"],
  ["a drag", "pty:120 fit:40 claim fit:41 fit:42 fit:43 wait", "40 claim 43"],
  ["typing during a drag", "pty:120 fit:40 claim fit:41 typed", "40 claim 41"],
  ["hiding", "pty:120 fit:40 claim pty:40 wait hide wait", "40 claim none"],
  [
    "another view took over",
    "pty:120 fit:40 claim pty:40 pty:180 wait fit:50 wait",
    "40 claim none",
  ],
  ["taking it back", "pty:120 fit:40 claim pty:40 pty:180 typed", "40 claim 40 claim"],
  ["moving from a tab to a tile", "pty:120 fit:90 claim pty:90 wait tile:40 wait", "90 claim none"],
  ["reconnecting", "pty:120 fit:40 claim pty:40 reopen pty:40", "40 claim 40 claim"],
  ["it moved meanwhile", "pty:120 fit:40 claim pty:40 reopen pty:180 wait", "40 claim"],
])("%s", (_, script, expected) => {
  expect(reported(script)).toBe(expected);
});

test.each([
  ["tab 90x24", "100 claim"],
  ["tab 80x24", ""],
  ["tile 90x24", ""],
])("a new view of a terminal last sized here as %s", (remembered, expected) => {
  expect(reported("fit:100 pty:90", remembered)).toBe(expected);
});

test.each([
  [807, 399, { cols: 100, rows: 24 }],
  [1e5, 1e5, { cols: 1000, rows: 500 }],
  [15, 400, null],
  [800, 0, null],
])("%i by %i pixels fit %o", (width, height, size) => {
  expect(sizeThatFits({ width, height }, CELL)).toEqual(size);
});
