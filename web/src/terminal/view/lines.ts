/**
 * Joins a buffer's wrapped rows into lines of text, and maps positions in the text back to cells.
 */
import type { IBuffer } from "@xterm/xterm";
import type { FoundLine } from "../../protocol/generated";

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
  firstRow: number;
  lastRow: number;
  /** The cells of `text.slice(from, to)`, which must not be empty. */
  span(from: number, to: number): Span;
}

// One endless line must not make a hover read the whole history.
const MAX_ROWS_EACH_WAY = 32;

// The host counts a few oddly wrapped rows differently, so a line may be this far from its number.
const MAX_LINES_OFF = 8;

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
    firstRow: first,
    lastRow: last,
    span(from, to) {
      const [start, end] = [cells[from]!, cells[to - 1]!];
      return { start: { x: start.x, y: start.y }, end: { x: end.x + end.width, y: end.y } };
    },
  };
}

/** The lines that row `y` and its neighbours are parts of, in order. */
export function linesAround(buffer: IBuffer, y: number, eachWay: number): Line[] {
  const lines = [lineAt(buffer, y)];
  for (let step = 0; step < eachWay; step++) {
    const [above, below] = [lines[0]!.firstRow - 1, lines.at(-1)!.lastRow + 1];
    if (above >= 0) lines.unshift(lineAt(buffer, above));
    if (below < buffer.length) lines.push(lineAt(buffer, below));
  }
  return lines;
}

/** The cells of a search hit that is `lines` lines below the one at `row`, or null. */
export function locateHit(
  buffer: IBuffer,
  hit: FoundLine,
  row: number,
  lines: number,
): Span | null {
  let nearest: { row: number; off: number } | undefined;
  for (let y = row, index = 0; y < buffer.length && index <= lines + MAX_LINES_OFF; index++) {
    const [first, off] = [y, Math.abs(index - lines)];
    let text = "";
    do text += off <= MAX_LINES_OFF ? buffer.getLine(y)!.translateToString(true) : "";
    while (buffer.getLine(++y)?.isWrapped && y < buffer.length);
    const matches = off <= MAX_LINES_OFF && text.includes(hit.text.trim());
    if (matches && off < (nearest?.off ?? Infinity)) nearest = { row: first, off };
  }
  if (!nearest) return null;
  const line = lineAt(buffer, nearest.row);
  const points = [...hit.text];
  const indent = hit.text.length - hit.text.trimStart().length;
  const start = line.text.indexOf(hit.text.trim());
  if (start < 0) return null;
  const [from, to] = [hit.start, hit.end].map(
    (at) => start - indent + points.slice(0, at).join("").length,
  );
  const inside = from! >= 0 && from! < to! && to! <= line.text.length;
  return inside ? line.span(from!, to!) : line.span(start, start + hit.text.trim().length);
}
