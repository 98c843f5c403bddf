// Lines broken afresh at a new width, cell for cell as the model breaks them.

import { fill, isPadding, isWide, setPadding, usedLength } from "./cells";
import type { Attributes, Line } from "../internals";

/** A place that follows its cell. `y` counts from the first line of history. */
export interface Pin {
  x: number;
  y: number;
}

export interface Paper {
  cols: number;
  plain: Attributes;
  blankLine(): Line;
  fit(line: Line): void;
}

export interface Rewrapped {
  lines: Line[];
  /** For each old line, the new one that it starts on. */
  moved: number[];
}

/** Moves the pins too. Blank lines at the end are left out. */
export function rewrap(old: Line[], paper: Paper, cursor: Pin, others: Pin[]): Rewrapped {
  const { cols } = paper;
  const lines = [paper.blankLine()];
  const moved: number[] = [];
  const pins = [...others, cursor].map((pin) => ({ pin, y: pin.y }));
  // The next cell to write; `cols` when the line is full.
  let x = 0;
  let breaksOwed = 0;

  const startLine = (line: Line) => {
    lines.push(line);
    x = 0;
  };

  old.forEach((source, y) => {
    const here = pins.filter((entry) => entry.y === y).map((entry) => entry.pin);
    let length = source.wraps ? source.length : usedLength(source) || Number(source.prompt ?? 0);
    for (const pin of here) {
      if (pin !== cursor && pin.x >= length) pin.x = Math.min(pin.x, Math.max(cols - 1 - x, 0));
      length = Math.max(length, pin.x + 1);
    }
    moved.push(lines.length - 1 + breaksOwed);
    if (length === 0) {
      if (!source._isWrapped) breaksOwed++;
      return;
    }
    for (; breaksOwed > 1; breaksOwed--) startLine(paper.blankLine());
    const whole = !source.wraps && !here.length && !isPadding(source, length - 1);
    if (breaksOwed && whole && length <= cols) {
      // Most lines fit either width, and need no copy.
      startLine(source);
      paper.fit(source);
      fill(source, length, cols, paper.plain);
      source._isWrapped = false;
      x = length;
      return;
    }
    if (breaksOwed) startLine(paper.blankLine());
    breaksOwed = source.wraps ? 0 : 1;
    lines.at(-1)!.prompt = source.prompt;

    const waiting = here.map((pin) => ({ pin, from: pin.x }));
    for (let from = 0; from < length;) {
      if (x === cols) {
        lines.at(-1)!.wraps = true;
        startLine(Object.assign(paper.blankLine(), { _isWrapped: true, prompt: source.prompt }));
      }
      const line = lines.at(-1)!;
      for (const entry of waiting) {
        if (entry.from === from) Object.assign(entry.pin, { x, y: lines.length - 1 });
        if (entry.from === from) entry.from = -1;
      }
      if (isPadding(source, from)) from++;
      else if (x === cols - 1 && isWide(source, from)) setPadding(line, x++, paper.plain);
      else line.copyCellsFrom(source, from++, x++, 1, false);
    }
  });
  return { lines, moved };
}
