/** Rewraps lines at a new width, cell for cell as the screen model does. */

import { fill, isPadding, isWide, setPadding, usedLength } from "./cells";
import type { Attributes, Line } from "../internals";

/** A position that moves with its cell in a rewrap. `y` counts from the first line of history. */
export interface TrackedCell {
  x: number;
  y: number;
}

/** The new width, and how to make lines of that width. */
export interface RewrapTarget {
  cols: number;
  plain: Attributes;
  blankLine(): Line;
  fit(line: Line): void;
}

export interface Rewrapped {
  lines: Line[];
  /** For each old line, the index of the new line that it starts on. */
  moved: number[];
}

/**
 * Also moves `cursor` and `others` to where their cells went. Blank lines at the end are dropped.
 */
export function rewrap(
  old: Line[],
  target: RewrapTarget,
  cursor: TrackedCell,
  others: TrackedCell[],
): Rewrapped {
  const { cols } = target;
  const lines = [target.blankLine()];
  const moved: number[] = [];
  const tracked = [...others, cursor].map((cell) => ({ cell, y: cell.y }));
  // The next column to write. It equals `cols` when the line is full.
  let x = 0;
  let pendingBreaks = 0;

  const startLine = (line: Line) => {
    lines.push(line);
    x = 0;
  };

  old.forEach((source, y) => {
    const here = tracked.filter((entry) => entry.y === y).map((entry) => entry.cell);
    let length = source.wraps ? source.length : usedLength(source) || Number(source.prompt ?? 0);
    for (const cell of here) {
      if (cell !== cursor && cell.x >= length) cell.x = Math.min(cell.x, Math.max(cols - 1 - x, 0));
      length = Math.max(length, cell.x + 1);
    }
    moved.push(lines.length - 1 + pendingBreaks);
    if (length === 0) {
      if (!source._isWrapped) pendingBreaks++;
      return;
    }
    for (; pendingBreaks > 1; pendingBreaks--) startLine(target.blankLine());
    const whole = !source.wraps && !here.length && !isPadding(source, length - 1);
    if (pendingBreaks && whole && length <= cols) {
      // Most lines fit either width, and need no copy.
      startLine(source);
      target.fit(source);
      fill(source, length, cols, target.plain);
      source._isWrapped = false;
      x = length;
      return;
    }
    if (pendingBreaks) startLine(target.blankLine());
    pendingBreaks = source.wraps ? 0 : 1;
    lines.at(-1)!.prompt = source.prompt;

    const waiting = here.map((cell) => ({ cell, from: cell.x }));
    for (let from = 0; from < length;) {
      if (x === cols) {
        lines.at(-1)!.wraps = true;
        startLine(Object.assign(target.blankLine(), { _isWrapped: true, prompt: source.prompt }));
      }
      const line = lines.at(-1)!;
      for (const entry of waiting) {
        if (entry.from === from) Object.assign(entry.cell, { x, y: lines.length - 1 });
        if (entry.from === from) entry.from = -1;
      }
      if (isPadding(source, from)) from++;
      else if (x === cols - 1 && isWide(source, from)) setPadding(line, x++, target.plain);
      else line.copyCellsFrom(source, from++, x++, 1, false);
    }
  });
  return { lines, moved };
}
