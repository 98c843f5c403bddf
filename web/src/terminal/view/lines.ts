/**
 * Joins a buffer's wrapped rows into lines of text, and maps positions in the text back to cells.
 */
import type { IBuffer } from "@xterm/xterm";
import type { FoundLine, LinePosition } from "../../protocol/generated";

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

/** The lines that contain `text`, from the top, each with the start of the line above it. */
function linesContaining(buffer: IBuffer, text: string): { row: number; previous: string }[] {
  const found = [];
  let previous = "";
  for (let y = 0; y < buffer.length;) {
    const row = y;
    let line = "";
    do line += buffer.getLine(y++)!.translateToString(true);
    while (y < buffer.length && buffer.getLine(y)!.isWrapped);
    if (line.includes(text)) found.push({ row, previous });
    previous = line.trim();
  }
  return found;
}

/**
 * The cells of a search hit, or null if this buffer does not hold its line. With `complete`, the
 * buffer starts where the host's history does. Counting from there is exact while output goes on.
 */
export function locateHit(
  buffer: IBuffer,
  hit: FoundLine,
  position: LinePosition,
  complete: boolean,
): Span | null {
  const twins = linesContaining(buffer, hit.text.trim());
  const expected = complete ? position.twins_above : twins.length - 1 - position.twins_below;
  if (expected < 0) return null;
  // More twins may have been printed since the host counted, so try earlier ones too.
  const twin = twins.findLast(
    ({ previous }, index) =>
      index <= expected && (previous === "" || previous.startsWith(position.previous)),
  );
  if (!twin) return null;
  const line = lineAt(buffer, twin.row);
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
