// Modes, the switch of screens, the kitty keyboard stack and the full reset.

import { eraseInDisplay } from "./erase";
import { type Grid, KEYBOARD_STACK, PLAIN_CHARSETS, Side } from "./grid";
import { PLAIN } from "./pen";

const CLEAR = 2;
const BLINK = 12;
const SHAPES = [undefined, "block", "block", "underline", "underline", "bar", "bar"] as const;
const MAX_KEYBOARD_FLAGS = 31;
/**
 * The modes that xterm.js keeps just as the model does. Focus (1004) and colour scheme (2031)
 * reports are not among them, since the host sends those.
 */
const STOCK_MODES = [1, 7, 9, 25, 45, 66, 1000, 1002, 1003, 2004, 2026];
const OWN_MODES = [BLINK, 1004, 1006, 1016, 2031];
const ON_BY_DEFAULT = [7, 25];

function setStockMode(grid: Grid, mode: number, on: boolean): void {
  const input = grid.core._inputHandler;
  input[on ? "setModePrivate" : "resetModePrivate"]({ params: [mode], length: 1 });
}

/** Tells xterm.js what follows from the modes and the showing screen. */
function publish(grid: Grid): void {
  const { core, flags, modes, side } = grid;
  flags.cursorStyle = side.shape;
  flags.cursorBlink = modes.has(BLINK) || (side.shape ? false : undefined);
  core.coreService.kittyKeyboard.flags = side.keyboard[0]!;
  const encoding = modes.has(1016) ? "SGR_PIXELS" : modes.has(1006) ? "SGR" : "DEFAULT";
  core.mouseStateService.activeEncoding = encoding;
}

export function setPrivateMode(grid: Grid, mode: number, on: boolean): void {
  if (STOCK_MODES.includes(mode)) return setStockMode(grid, mode, on);
  if (OWN_MODES.includes(mode)) {
    grid.modes[on ? "add" : "delete"](mode);
  } else if (mode === 6) {
    grid.flags.origin = on;
    grid.position(1, 1);
  } else if (mode === 47 || mode === 1047 || mode === 1049) {
    switchScreen(grid, on, mode === 1049);
  } else if (mode === 1048) {
    grid[on ? "saveCursor" : "restoreCursor"]();
  }
  publish(grid);
}

export function setAnsiMode(grid: Grid, mode: number, on: boolean): void {
  if (mode === 4) grid.core.coreService.modes.insertMode = on;
  if (mode === 20) grid.newlineMode = on;
}

/** The alternate screen is cleared on the way in and on the way out. */
function switchScreen(grid: Grid, toAlternate: boolean, savesCursor: boolean): void {
  const changes = toAlternate !== grid.onAlternate;
  if (toAlternate && savesCursor) grid.saveCursor();
  if (changes && !toAlternate) {
    grid.side.strictProtection = false;
    grid.pen.protect(false);
    eraseInDisplay(grid, CLEAR);
  }
  if (changes) {
    const { shape } = grid.side;
    show(grid, toAlternate);
    grid.pen.link = 0;
    if (toAlternate || !savesCursor) grid.side.shape = shape;
  }
  if (toAlternate && (changes || savesCursor)) eraseInDisplay(grid, CLEAR);
  if (!toAlternate && savesCursor) grid.restoreCursor();
}

function show(grid: Grid, alternate: boolean): void {
  const left = grid.buffer;
  // xterm.js forgets the alternate screen on leaving it, and keeps margins for each screen.
  const { lines, x, y, scrollTop, scrollBottom } = left;
  grid.hiddenPendingWrap = grid.pendingWrap;
  setStockMode(grid, 47, alternate);
  Object.assign(left, { lines, x, y });
  grid.buffer = Object.assign(grid.service.buffer, { scrollTop, scrollBottom });
}

export function setCursorShape(grid: Grid, code: number): void {
  if (code >= SHAPES.length) return;
  grid.side.shape = SHAPES[code];
  setPrivateMode(grid, BLINK, code % 2 === 1);
}

/** `CSI > u`, `CSI < u` and `CSI = u`, by their marker. */
export function changeKeyboard(grid: Grid, marker: string, params: number[]): void {
  const ring = grid.side.keyboard;
  const only = params.length === 1 ? params[0] : undefined;
  const [flags = 0, how = 1] = marker === "=" ? params : [only];
  if (marker === "<") {
    const count = Math.min(only ?? 1, KEYBOARD_STACK);
    grid.side.keyboard = [...ring.slice(count), ...Array<number>(count).fill(0)];
  } else if (flags > MAX_KEYBOARD_FLAGS) {
    return;
  } else if (marker === ">") {
    grid.side.keyboard = [flags, ...ring.slice(0, -1)];
  } else {
    ring[0] = [flags, ring[0]! | flags, ring[0]! & ~flags][how - 1] ?? ring[0]!;
  }
  publish(grid);
}

/** RIS. */
export function reset(grid: Grid): void {
  grid.primary = new Side();
  grid.alternate = new Side();
  grid.pen.style = PLAIN;
  grid.pen.link = 0;
  if (grid.onAlternate) switchScreen(grid, false, false);
  grid.service.buffers.alt.lines.length = 0;
  for (const mode of STOCK_MODES) setStockMode(grid, mode, ON_BY_DEFAULT.includes(mode));
  grid.core.coreService.modes.insertMode = false;
  grid.flags.origin = grid.newlineMode = grid.statusLine = false;
  grid.modes.clear();
  grid.charsets = PLAIN_CHARSETS;
  grid.lastCharacter = 0;
  grid.resetTabs();
  grid.resetMargins();
  eraseInDisplay(grid, CLEAR);
  eraseInDisplay(grid, CLEAR + 1);
  grid.place(0, 0);
  publish(grid);
}
