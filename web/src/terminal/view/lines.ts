/**
 * Joins a buffer's wrapped rows into lines of text, and maps positions in the text back to cells.
 */
import type { IBuffer } from "@xterm/xterm";

/** A column and a row of the buffer, both counted from 0. */
export interface Cell {
  x: number;
  y: number;
}

/** `end` is just past the last cell. */
export interface Span {
  start: Cell;
  end: Cell;
}

export interface Line {
  text: string;
  /** The cells of `text.slice(from, to)`, which must not be empty. */
  span(from: number, to: number): Span;
}

// One endless line must not make a hover read the whole history.
const MAX_ROWS_EACH_WAY = 32;

/** The line that row `y` is a part of. */
export function lineAt(buffer: IBuffer, y: number): Line {
  let [first, last] = [y, y];
  while (first > Math.max(0, y - MAX_ROWS_EACH_WAY) && buffer.getLine(first)?.isWrapped) first--;
  while (last < y + MAX_ROWS_EACH_WAY && buffer.getLine(last + 1)?.isWrapped) last++;
  let text = "";
  const cells: (Cell & { width: number })[] = [];
  for (let row = first; row <= last; row++) {
    const line = buffer.getLine(row);
    for (let x = 0; line && x < line.length; x++) {
      const cell = line.getCell(x)!;
      const width = cell.getWidth();
      // The gap that a wide character leaves when it wraps is no part of the text.
      const gap = x === line.length - 1 && row < last && cell.getChars() === "";
      if (width === 0 || gap) continue;
      text += cell.getChars() || " ";
      while (cells.length < text.length) cells.push({ x, y: row, width });
    }
  }
  return {
    text: text.trimEnd(),
    span(from, to) {
      const [start, end] = [cells[from]!, cells[to - 1]!];
      return { start: { x: start.x, y: start.y }, end: { x: end.x + end.width, y: end.y } };
    },
  };
}

/**
 * Finds `text` nearest to `fromBottom` rows above the last, narrowed to `match` if that is given.
 */
export function locateText(
  buffer: IBuffer,
  text: string,
  fromBottom: number,
  match?: string,
): Span | null {
  const wanted = text.trim();
  const expected = buffer.length - 1 - fromBottom;
  const rows = Array.from({ length: wanted ? buffer.length : 0 }, (_, y) => y);
  rows.sort((a, b) => Math.abs(a - expected) - Math.abs(b - expected));
  for (const y of rows) {
    const row = buffer.getLine(y)!;
    // Reading cell by cell is slow, so rule out most rows as plain text first.
    if (!row.isWrapped && !row.translateToString(true).includes(wanted)) continue;
    const line = lineAt(buffer, y);
    const from = line.text.indexOf(wanted);
    if (from < 0) continue;
    const inner = match ? wanted.indexOf(match) : -1;
    return match && inner >= 0
      ? line.span(from + inner, from + inner + match.length)
      : line.span(from, from + wanted.length);
  }
  return null;
}
