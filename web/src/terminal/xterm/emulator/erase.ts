/** Erases, inserts and deletes cells and rows. */

import { BG, clearFlags, COLOR, fill, isPadding, isTail, isWide, unpad, usedLength } from "./cells";
import type { Grid } from "./grid";
import type { Line } from "../internals";

const [BELOW, ABOVE, ALL, HISTORY, INTO_HISTORY] = [0, 1, 2, 3, 22];

function erase(grid: Grid, line: Line, start: number, end: number, keepProtected = false): void {
  if (!keepProtected) return fill(line, start, end, grid.pen.blank);
  for (let x = start; x < end; x++) {
    if (!(line.getBg(x) & BG.protected)) fill(line, x, x + 1, grid.pen.blank);
  }
}

function erasePadding(grid: Grid, line: Line | undefined): void {
  if (line && isPadding(line, grid.cols - 1)) erase(grid, line, grid.cols - 1, grid.cols);
}

/**
 * Prepares for an edit that starts or ends at the left edge of column `x`. It erases a wide
 * character that the edit would cut in half, and padding that would lose its wide character.
 */
function splitAt(grid: Grid, x: number): void {
  const line = grid.row();
  if (x === grid.cols) return erasePadding(grid, line.wraps ? line : undefined);
  if (x <= 1 && line._isWrapped && isWide(line, 0)) erasePadding(grid, grid.rowAbove());
  if (x > 0 && isWide(line, x - 1)) erase(grid, line, x - 1, x + 1);
}

/** Removes the soft wrap from the cursor's row, so that the line ends there. */
function unwrap(grid: Grid): void {
  const [line, y] = [grid.row(), grid.buffer.y];
  grid.pendingWrap = false;
  if (!line.wraps) return;
  line.wraps = false;
  if (y + 1 < grid.rows) grid.row(y + 1)._isWrapped = false;
  erasePadding(grid, line);
}

export function insertCells(grid: Grid, count: number): void {
  const [line, x, cols] = [grid.row(), grid.buffer.x, grid.cols];
  grid.pendingWrap = false;
  if (x > 0 && isTail(line, x)) erase(grid, line, x - 1, x + 1);
  count = Math.min(count, cols - x);
  const lastKept = cols - count - 1;
  if (lastKept >= x && isWide(line, lastKept)) erase(grid, line, lastKept, lastKept + 2);
  line.copyCellsFrom(line, x, x + count, cols - x - count, true);
  erase(grid, line, x, x + count);
}

export function deleteCells(grid: Grid, count: number): void {
  const [line, x, cols] = [grid.row(), grid.buffer.x, grid.cols];
  if (count === 0) return;
  count = Math.min(count, cols - x);
  for (const edge of [x, x + count, cols]) splitAt(grid, edge);
  line.copyCellsFrom(line, x + count, x, cols - x - count, false);
  erase(grid, line, cols - count, cols);
  unwrap(grid);
}

export function eraseCells(grid: Grid, count: number): void {
  const [line, x] = [grid.row(), grid.buffer.x];
  let end = Math.min(x + count, grid.cols);
  if (end < grid.cols && isWide(line, end - 1)) end++;
  splitAt(grid, x);
  splitAt(grid, end);
  unwrap(grid);
  erase(grid, line, x, end, grid.screen.strictProtection);
}

export function eraseInLine(grid: Grid, part: number, selective: boolean): void {
  if (part > ALL) return;
  const [line, x, cols] = [grid.row(), grid.buffer.x, grid.cols];
  const start = part === BELOW ? Math.max(0, isTail(line, x) ? x - 1 : x) : 0;
  const end = part === ABOVE ? Math.min(cols, isWide(line, x) ? x + 2 : x + 1) : cols;
  if (part !== ABOVE) unwrap(grid);
  grid.pendingWrap = false;
  erase(grid, line, start, end, selective || grid.screen.strictProtection);
}

export function eraseInDisplay(grid: Grid, part: number, selective = false): void {
  const { buffer, rows } = grid;
  if (part === HISTORY) return eraseHistory(grid);
  if (part === INTO_HISTORY)
    return grid.onAlternate ? eraseInDisplay(grid, ALL) : scrollClear(grid);
  if (part > ALL) return;
  // Clearing the screen at a prompt keeps what the commands above it printed.
  if (part === ALL && !grid.onAlternate && grid.row(rows - 1).prompt) scrollClear(grid);
  if (part !== ALL) eraseInLine(grid, part, selective);
  grid.pendingWrap = false;
  const [first, end] = [part === BELOW ? buffer.y + 1 : 0, part === ABOVE ? buffer.y : rows];
  eraseRows(grid, first, end, selective || grid.screen.strictProtection);
}

function eraseRows(grid: Grid, first: number, end: number, keepProtected: boolean): void {
  for (let y = first; y < end; y++) {
    const line = grid.row(y);
    erase(grid, line, 0, grid.cols, keepProtected);
    if (!keepProtected) clearFlags(line);
    grid.buffer.clearMarkers(grid.buffer.ybase + y);
  }
}

function eraseHistory(grid: Grid): void {
  const { x, y } = grid.buffer;
  grid.core._inputHandler.eraseInDisplay({ params: [HISTORY], length: 1 });
  Object.assign(grid.buffer, { x, y });
}

/** Clears the screen by scrolling its used rows into history. */
function scrollClear(grid: Grid): void {
  const { x, y, scrollTop, scrollBottom } = grid.buffer;
  let used = grid.rows;
  while (used > 0 && usedLength(grid.row(used - 1)) === 0) used--;
  grid.resetMargins();
  for (let moved = 0; moved < used; moved++) grid.scroll(grid.plain);
  Object.assign(grid.buffer, { scrollTop, scrollBottom });
  grid.place(y < used ? 0 : x, y - used);
}

/** Shifts the rows from `top` to the bottom margin: down for a positive `count`, else up. */
function shiftRows(grid: Grid, top: number, count: number): void {
  const { lines, ybase, scrollBottom } = grid.buffer;
  const [from, to] = count > 0 ? [scrollBottom, top] : [top, scrollBottom];
  for (let y = top; y <= scrollBottom; y++) {
    const line = grid.row(y);
    unpad(line);
    line.wraps = line._isWrapped = false;
  }
  for (let left = Math.min(Math.abs(count), scrollBottom - top + 1); left > 0; left--) {
    const line = grid.row(from);
    lines.splice(ybase + from, 1);
    lines.splice(ybase + to, 0, line);
    erase(grid, line, 0, grid.cols);
    clearFlags(line);
  }
}

/**
 * Inserts rows at the cursor (IL) for a positive `count`, and deletes them (DL) for a negative one.
 */
export function insertRows(grid: Grid, count: number): void {
  const { y, scrollTop, scrollBottom } = grid.buffer;
  if (count === 0 || y < scrollTop || y > scrollBottom) return;
  shiftRows(grid, y, count);
  grid.place(0, y);
}

export function scrollDown(grid: Grid, count: number): void {
  if (count > 0) shiftRows(grid, grid.buffer.scrollTop, count);
}

export function scrollUp(grid: Grid, count: number): void {
  const { scrollTop, scrollBottom } = grid.buffer;
  if (scrollTop === 0 && (!grid.onAlternate || scrollBottom === grid.rows - 1)) {
    for (let left = Math.min(count, scrollBottom + 1); left > 0; left--)
      grid.scroll(grid.pen.blank);
  } else if (count > 0) {
    shiftRows(grid, scrollTop, -count);
  }
}

/** The screen alignment test (DECALN). */
export function fillWithE(grid: Grid): void {
  const { fg, bg } = grid.pen.style;
  const style = { ...grid.plain, fg: fg & COLOR, bg: bg & COLOR };
  grid.pen.style = { fg: style.fg, bg: style.bg | (bg & BG.protected), underline: 0 };
  grid.resetMargins();
  grid.flags.origin = false;
  grid.place(0, 0);
  for (let y = 0; y < grid.rows; y++) {
    const line = grid.row(y);
    clearFlags(line);
    for (let x = 0; x < grid.cols; x++) line.setCellFromCodepoint(x, 0x45, 1, style);
  }
}
