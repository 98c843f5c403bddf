/** Sets modes, switches screens, and handles the kitty keyboard stack and the full reset. */

import { eraseInDisplay } from "./erase";
import { type Grid, KEYBOARD_STACK, PLAIN_CHARSETS, ScreenState } from "./grid";
import { PLAIN } from "./pen";

const CLEAR = 2;
const BLINK = 12;
const SHAPES = [undefined, "block", "block", "underline", "underline", "bar", "bar"] as const;
const MAX_KEYBOARD_FLAGS = 31;
/**
 * The modes that xterm.js keeps just as the model does. Focus (1004) and colour scheme (2031)
 * reports are not among them, since the host sends those.
 */
const XTERM_MODES = [1, 7, 9, 25, 45, 66, 1000, 1002, 1003, 2004, 2026];
const OWN_MODES = [BLINK, 1004, 1006, 1016, 2031];
const ON_BY_DEFAULT = [7, 25];

function setXtermMode(grid: Grid, mode: number, on: boolean): void {
  const input = grid.core._inputHandler;
  input[on ? "setModePrivate" : "resetModePrivate"]({ params: [mode], length: 1 });
}

/** Gives xterm.js the cursor style, keyboard flags and mouse encoding that are now in force. */
function syncToXterm(grid: Grid): void {
  const { core, flags, modes, screen } = grid;
  flags.cursorStyle = screen.shape;
  flags.cursorBlink = modes.has(BLINK) || (screen.shape ? false : undefined);
  core.coreService.kittyKeyboard.flags = screen.keyboard[0]!;
  const encoding = modes.has(1016) ? "SGR_PIXELS" : modes.has(1006) ? "SGR" : "DEFAULT";
  core.mouseStateService.activeEncoding = encoding;
}

export function setPrivateMode(grid: Grid, mode: number, on: boolean): void {
  if (XTERM_MODES.includes(mode)) return setXtermMode(grid, mode, on);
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
  syncToXterm(grid);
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
    grid.screen.strictProtection = false;
    grid.pen.protect(false);
    eraseInDisplay(grid, CLEAR);
  }
  if (changes) {
    const { shape } = grid.screen;
    activateBuffer(grid, toAlternate);
    grid.pen.link = 0;
    if (toAlternate || !savesCursor) grid.screen.shape = shape;
  }
  if (toAlternate && (changes || savesCursor)) eraseInDisplay(grid, CLEAR);
  if (!toAlternate && savesCursor) grid.restoreCursor();
}

function activateBuffer(grid: Grid, alternate: boolean): void {
  const left = grid.buffer;
  // xterm.js clears the alternate screen on leaving it, and keeps margins for each screen. The
  // model does neither, so both are put back after the switch.
  const { lines, x, y, scrollTop, scrollBottom } = left;
  grid.hiddenPendingWrap = grid.pendingWrap;
  setXtermMode(grid, 47, alternate);
  Object.assign(left, { lines, x, y });
  grid.buffer = Object.assign(grid.service.buffer, { scrollTop, scrollBottom });
}

export function setCursorShape(grid: Grid, code: number): void {
  if (code >= SHAPES.length) return;
  grid.screen.shape = SHAPES[code];
  setPrivateMode(grid, BLINK, code % 2 === 1);
}

/** Pushes (`CSI > u`), pops (`CSI < u`) or sets (`CSI = u`) the kitty keyboard flags. */
export function changeKeyboard(grid: Grid, marker: string, params: number[]): void {
  const stack = grid.screen.keyboard;
  const only = params.length === 1 ? params[0] : undefined;
  const [flags = 0, how = 1] = marker === "=" ? params : [only];
  if (marker === "<") {
    const count = Math.min(only ?? 1, KEYBOARD_STACK);
    grid.screen.keyboard = [...stack.slice(count), ...Array<number>(count).fill(0)];
  } else if (flags > MAX_KEYBOARD_FLAGS) {
    return;
  } else if (marker === ">") {
    grid.screen.keyboard = [flags, ...stack.slice(0, -1)];
  } else {
    stack[0] = [flags, stack[0]! | flags, stack[0]! & ~flags][how - 1] ?? stack[0]!;
  }
  syncToXterm(grid);
}

/** The full reset (RIS, `ESC c`). */
export function reset(grid: Grid): void {
  grid.primary = new ScreenState();
  grid.alternate = new ScreenState();
  grid.pen.style = PLAIN;
  grid.pen.link = 0;
  if (grid.onAlternate) switchScreen(grid, false, false);
  grid.service.buffers.alt.lines.length = 0;
  for (const mode of XTERM_MODES) setXtermMode(grid, mode, ON_BY_DEFAULT.includes(mode));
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
  syncToXterm(grid);
}
