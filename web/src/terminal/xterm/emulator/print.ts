/** Puts characters into cells: wrapping, wide characters, grapheme clusters and character sets. */

import { attributesAt, fill, isTail, isWide, setPadding, setText, unpad } from "./cells";
import { insertCells } from "./erase";
import type { Grid } from "./grid";
import type { Line } from "../internals";
import { REPLACEMENT } from "./parser";
import { BREAKS, DROPPED, nextState, stateOf, stateWidth, widthOf } from "./unicode";

const MAX_CLUSTER_CODE_POINTS = 65;
/** What DEC special graphics shows for "`" and the characters after it. */
const LINE_DRAWING = "◆▒␉␌␍␊°±␤␋┘┐┌└┼⎺⎻─⎼⎽├┤┴┬│≤≥π≠£·";

/** Prints a run of ASCII, most of it in a tight loop. */
export function printText(grid: Grid, bytes: Uint8Array, start: number, end: number): void {
  const { buffer, charsets, cols, pen } = grid;
  const simple =
    charsets.slots[charsets.shifted] === "B" &&
    charsets.once < 0 &&
    !grid.statusLine &&
    !grid.core.coreService.modes.insertMode;
  for (let at = start; at < end;) {
    // The first character of each row, and the last, take the general path.
    printAlone(grid, bytes[at++]!);
    if (!simple || grid.pendingWrap) continue;
    const line = grid.row();
    let x = buffer.x;
    for (; at < end && x < cols - 1 && line.getWidth(x) === 1; x++) {
      line.setCellFromCodepoint(x, (grid.lastCharacter = bytes[at++]!), 1, pen);
    }
    buffer.x = x;
  }
}

/** Prints a character that came in the output, as opposed to one that REP repeats. */
export function printFromOutput(grid: Grid, codePoint: number): void {
  if (grid.pendingWrap && codePoint > 0xff && codePoint !== REPLACEMENT && wrapsOntoSameRow(grid)) {
    grid.index();
    grid.buffer.x = 0;
  }
  print(grid, codePoint);
}

export function print(grid: Grid, codePoint: number): void {
  const joins = codePoint > 0xff && grid.buffer.x > 0 && !grid.statusLine;
  if (!(joins && joinPrevious(grid, codePoint))) printAlone(grid, codePoint);
}

/**
 * Whether a wrap would land on this same bottom row. libghostty-vt crashes if a cluster grows wide
 * there, so the host starts a new line first, and a view must do the same.
 * See screen/ghostty/wrap_crash_workaround.py.
 */
function wrapsOntoSameRow({ buffer, rows, flags }: Grid): boolean {
  const cannotScroll = rows === 1 || buffer.scrollBottom < rows - 1;
  return buffer.y === rows - 1 && cannotScroll && flags.wraparound;
}

/** Prints a character in a cell of its own. One of zero width is dropped. */
export function printAlone(grid: Grid, codePoint: number, width = widthOf(codePoint)): void {
  if (width === 0 || grid.statusLine) return;
  const { buffer, cols, flags } = grid;
  grid.lastCharacter = codePoint;
  if (grid.pendingWrap && flags.wraparound) wrap(grid);
  if (grid.core.coreService.modes.insertMode && buffer.x + width < cols) insertCells(grid, width);
  if (width === 2 && buffer.x === cols - 1) {
    if (!flags.wraparound) return;
    pad(grid);
  }
  put(grid, codePoint, width);
  if (width === 2) putTail(grid);
  advance(grid);
}

/** The column of the character that was printed last, if the cursor has not moved since. */
export function previousColumn(grid: Grid): number {
  const [line, x] = [grid.row(), grid.buffer.x];
  const stayed = grid.flags.wraparound
    ? grid.pendingWrap
    : x === grid.cols - 1 && line.hasContent(x) !== 0;
  const previous = stayed ? x : Math.max(x - 1, 0);
  return previous > 0 && isTail(line, previous) ? previous - 1 : previous;
}

function advance(grid: Grid): void {
  if (grid.buffer.x === grid.cols - 1) grid.pendingWrap = true;
  else grid.buffer.x++;
}

function wrap(grid: Grid): void {
  const soft = grid.buffer.x === grid.cols - 1;
  if (soft) grid.row().wraps = true;
  grid.index();
  grid.buffer.x = 0;
  if (soft) grid.row()._isWrapped = true;
}

/** Marks the last cell of the row as padding, and wraps. */
function pad(grid: Grid): void {
  put(grid, 0, 1);
  setPadding(grid.row(), grid.buffer.x, grid.pen);
  wrap(grid);
}

function putTail(grid: Grid): void {
  grid.buffer.x++;
  put(grid, 0, 0);
}

function put(grid: Grid, codePoint: number, width: number): void {
  const [line, x] = [grid.row(), grid.buffer.x];
  const old = line.getWidth(x);
  if (old !== width && old !== 1) {
    const otherHalf = old === 2 ? x + 1 : x - 1;
    if (otherHalf >= 0 && otherHalf < grid.cols) {
      fill(line, otherHalf, otherHalf + 1, grid.pen.blank);
      if (grid.buffer.y > 0 && x <= 1) unpad(grid.row(grid.buffer.y - 1));
    }
  }
  line.setCellFromCodepoint(x, translate(grid, codePoint), width, grid.pen);
}

function translate(grid: Grid, codePoint: number): number {
  const { slots, shifted, once } = grid.charsets;
  if (once >= 0) grid.charsets = { slots, shifted, once: -1 };
  const set = slots[once < 0 ? shifted : once];
  if (set === "B") return codePoint;
  if (codePoint > 0xff) return 0x20;
  if (set === "A") return codePoint === 0x23 ? 0xa3 : codePoint;
  return LINE_DRAWING.codePointAt(codePoint - 0x60) ?? codePoint;
}

/**
 * Adds a code point to the previous cell if they form one cluster. False if it needs its own cell.
 */
function joinPrevious(grid: Grid, codePoint: number): boolean {
  const line = grid.row();
  let x = previousColumn(grid);
  const text = line.getString(x);
  const state = text ? stateOf(text) : BREAKS;
  const next = text ? nextState(state, codePoint) : BREAKS;
  if (next === BREAKS || next === DROPPED) return next === DROPPED;
  const width = stateWidth(next);
  if (width !== stateWidth(state) && width !== line.getWidth(x)) {
    if (width === 1) narrow(grid, line, x);
    else if ((x = widen(grid, line, x)) < 0) return true;
  }
  if ([...text].length < MAX_CLUSTER_CODE_POINTS) grid.row().addCodepointToCell(x, codePoint, 0);
  return true;
}

function narrow(grid: Grid, line: Line, x: number): void {
  if (!isWide(line, x)) return;
  setText(line, x, line.getString(x), 1, attributesAt(line, x));
  if (x + 1 < grid.cols) line.setCellFromCodepoint(x + 1, 0, 1, attributesAt(line, x + 1));
  grid.place(x + 1, grid.buffer.y);
}

/** Makes a cell wide, which may wrap it. Returns its new column, or -1 if it cannot grow. */
function widen(grid: Grid, line: Line, x: number): number {
  const [first, ...rest] = line.getString(x);
  grid.buffer.x = x;
  if (x < grid.cols - 1) {
    setText(line, x, line.getString(x), 2, attributesAt(line, x));
  } else if (grid.flags.wraparound) {
    const style = attributesAt(line, x);
    if (rest.length) {
      setPadding(line, x, style);
      wrap(grid);
    } else {
      pad(grid);
    }
    put(grid, first!.codePointAt(0)!, 2);
    for (const mark of rest) grid.row().addCodepointToCell(0, mark.codePointAt(0)!, 0);
  } else {
    return -1;
  }
  x = grid.buffer.x;
  putTail(grid);
  advance(grid);
  return x;
}
