/**
 * Resizes both screens, and applies a new limit on history. Rows never move from history back onto
 * the screen, so the result does not depend on how much history a view holds.
 */

import { fill, isWide, unpad } from "./cells";
import type { Grid, ScreenState } from "./grid";
import type { Buffer, Line } from "../internals";
import { setPrivateMode } from "./modes";
import { type RewrapTarget, type TrackedCell, rewrap } from "./rewrap";

const SYNCHRONIZED_OUTPUT = 2026;

/** Replaces xterm.js's `buffers.resize`. When it is called, `grid` already has the new size. */
export function resizeScreens(grid: Grid): void {
  const { normal, alt } = grid.service.buffers;
  const history = grid.core.optionsService.rawOptions.scrollback;
  if (normal._cols === grid.cols && normal._rows === grid.rows) {
    return replaceLines(normal, linesOf(normal), undefined, history);
  }
  if (normal._cols !== grid.cols) grid.resetTabs();
  resizeScreen(grid, normal, grid.primary, history);
  if (alt.lines.length) resizeScreen(grid, alt, grid.alternate, 0);
  else Object.assign(alt, { _cols: grid.cols, _rows: grid.rows }).lines.maxLength = grid.rows;
  grid.resetMargins();
  setPrivateMode(grid, SYNCHRONIZED_OUTPUT, false);
}

function linesOf(buffer: Buffer): Line[] {
  return Array.from({ length: buffer.lines.length }, (_, y) => buffer.lines.get(y));
}

function resizeScreen(grid: Grid, buffer: Buffer, screen: ScreenState, history: number) {
  const { cols, plain } = grid;
  const target: RewrapTarget = {
    cols,
    plain,
    blankLine: () => buffer.getBlankLine(plain),
    fit: (line) => line.resize(cols, buffer.getNullCell(plain)),
  };
  let lines = linesOf(buffer);
  let rows = buffer._rows;
  let moved: number[] | undefined;
  const cursor = { x: buffer.x, y: buffer.ybase + buffer.y };
  const saved = screen.saved ? [{ x: screen.saved.x, y: buffer.ybase + screen.saved.y }] : [];

  const changeRows = () => {
    const lowest = Math.max(...[cursor, ...saved].map((cell) => cell.y));
    const lastRowUnused = () => lines.length - 1 > lowest && lines.at(-1)!.getTrimmedLength() === 0;
    for (; rows > grid.rows; rows--) if (lastRowUnused()) lines.pop();
    for (; rows < grid.rows; rows++) lines.push(target.blankLine());
  };

  if (screen === grid.primary && cols !== buffer._cols) {
    // Like the model, track the top row of the screen both before and after the change of height.
    const oldTop = { x: 0, y: buffer.ybase };
    if (cols < buffer._cols) changeRows();
    const top = { x: 0, y: lines.length - rows };
    ({ lines, moved } = rewrap(lines, target, cursor, [...saved, top, oldTop]));
    while (lines.length < top.y + rows) lines.push(target.blankLine());
  } else if (cols !== buffer._cols) {
    for (const line of lines) {
      const halved = cols < line.length && isWide(line, cols - 1);
      unpad(line);
      target.fit(line);
      if (cols > buffer._cols) line.wraps = line._isWrapped = false;
      if (halved) fill(line, cols - 1, cols, grid.pen.blank);
      if (halved) grid.pendingWrap = false;
    }
    for (const cell of [cursor, ...saved]) cell.x = Math.min(cell.x, cols - 1);
  }
  changeRows();

  const onScreen = ({ x, y }: TrackedCell) =>
    y < lines.length - rows ? undefined : { x, y: y - lines.length + rows };
  Object.assign(buffer, { _cols: cols, _rows: rows }, onScreen(cursor) ?? { x: 0, y: 0 });
  const pending = buffer === grid.buffer ? "pendingWrap" : "hiddenPendingWrap";
  if (grid[pending] && buffer.x !== cols - 1) {
    grid[pending] = false;
    buffer.x++;
  }
  if (screen.saved) {
    const lost = screen === grid.primary ? { x: 0, y: 0, pendingWrap: false } : { x: 0, y: 0 };
    const place = Object.assign(screen.saved, onScreen(saved[0]!) ?? lost);
    if (place.pendingWrap && place.x !== cols - 1) {
      Object.assign(place, { x: place.x + 1, pendingWrap: false });
    }
  }
  replaceLines(buffer, lines, moved, history);
}

/** Replaces the buffer's lines, and keeps its markers and scroll position on the same text. */
function replaceLines(
  buffer: Buffer,
  lines: Line[],
  moved: number[] | undefined,
  history: number,
): void {
  const follow = (y: number) => moved?.[y] ?? y;
  const atBottom = buffer.ydisp === buffer.ybase;
  for (const marker of [...buffer.markers]) {
    marker.line = follow(marker.line);
    if (marker.line >= lines.length) marker.dispose();
  }
  const limit = buffer._rows + history;
  const dropped = Math.max(0, lines.length - limit);
  buffer.lines.length = 0;
  // Setting the length would keep the old lines alive; a new limit makes a new array.
  buffer.lines.maxLength = dropped + limit + 1;
  for (const line of lines) buffer.lines.push(line);
  buffer.ybase = lines.length - dropped - buffer._rows;
  const inView = Math.max(0, follow(buffer.ydisp) - dropped);
  buffer.ydisp = atBottom ? buffer.ybase : Math.min(inView, buffer.ybase);
  if (dropped) buffer.lines.trimStart(dropped);
  buffer.lines.maxLength = limit;
}
