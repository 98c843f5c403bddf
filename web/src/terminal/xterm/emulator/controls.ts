/**
 * Maps each control character, ESC sequence and CSI sequence to its effect on the grid. None of
 * them sends a reply, because the host answers queries.
 */

import * as erase from "./erase";
import type { Grid } from "./grid";
import { MAX_REPEAT } from "./model.json";
import * as modes from "./modes";
import type { Sequence } from "./parser";
import { print } from "./print";

type Action = (grid: Grid) => void;
/** `given` is the sequence's only parameter. `count` is the same, but 1 if that is absent or 0. */
type Counted = (grid: Grid, count: number, given: number | undefined) => void;

const carriageReturn: Action = (grid) => grid.place(0, grid.buffer.y);
const setTab: Action = (grid) => grid.tabs.add(grid.buffer.x);
const shift = (how: "shifted" | "once", slot: number): Action => {
  return (grid) => (grid.charsets = { ...grid.charsets, [how]: slot });
};

const lineFeed: Action = (grid) => {
  grid.index();
  if (grid.newlineMode) carriageReturn(grid);
  grid.core._inputHandler._onLineFeed.fire();
};

export const CONTROLS: Record<number, Action | undefined> = {
  0x07: (grid) => grid.core._inputHandler._onRequestBell.fire(),
  0x08: (grid) => grid.left(1),
  0x09: (grid) => grid.tab(1, 1),
  0x0a: lineFeed,
  0x0b: lineFeed,
  0x0c: lineFeed,
  0x0d: carriageReturn,
  0x0e: shift("shifted", 1),
  0x0f: shift("shifted", 0),
};

const ESCAPES = new Map<string, Action>(
  Object.entries<Action>({
    "7": (grid) => grid.saveCursor(),
    "8": (grid) => grid.restoreCursor(),
    "#8": erase.fillWithE,
    "=": (grid) => modes.setPrivateMode(grid, 66, true),
    ">": (grid) => modes.setPrivateMode(grid, 66, false),
    D: (grid) => grid.index(),
    E: (grid) => (grid.index(), carriageReturn(grid)),
    H: setTab,
    M: (grid) => (grid.buffer.y === grid.buffer.scrollTop ? erase.scrollDown(grid, 1) : grid.up(1)),
    N: shift("once", 2),
    O: shift("once", 3),
    V: (grid) => protect(grid, true),
    W: (grid) => grid.pen.protect(false),
    c: modes.reset,
    n: shift("shifted", 2),
    o: shift("shifted", 3),
  }),
);

const up: Counted = (grid, count) => grid.up(count);
const left: Counted = (grid, count) => grid.left(count);
const toColumn: Counted = (grid, count) => grid.position(grid.buffer.y + 1, count);

/** The sequences that take one parameter, and are ignored when given more. */
const COUNTED = new Map<string, Counted>(
  Object.entries<Counted>({
    "@": erase.insertCells,
    A: up,
    B: (grid, count) => grid.down(count),
    C: (grid, count) => grid.place(grid.buffer.x + count, grid.buffer.y),
    D: left,
    E: (grid, count) => (grid.down(count), carriageReturn(grid)),
    F: (grid, count) => (grid.up(count), carriageReturn(grid)),
    G: toColumn,
    I: (grid, _, given = 1) => grid.tab(given, 1),
    J: (grid, _, given = 0) => erase.eraseInDisplay(grid, given),
    "?J": (grid, _, given = 0) => erase.eraseInDisplay(grid, given, true),
    K: (grid, _, given = 0) => erase.eraseInLine(grid, given, false),
    "?K": (grid, _, given = 0) => erase.eraseInLine(grid, given, true),
    L: (grid, _, given = 1) => erase.insertRows(grid, given),
    M: (grid, _, given = 1) => erase.insertRows(grid, -given),
    P: (grid, _, given = 1) => erase.deleteCells(grid, given),
    S: (grid, _, given = 1) => erase.scrollUp(grid, given),
    T: (grid, _, given = 1) => erase.scrollDown(grid, given),
    W: (grid, _, given) => (given ? clearTabs(grid, given - 2) : setTab(grid)),
    "?W": (grid, count) => count === 5 && grid.resetTabs(),
    X: erase.eraseCells,
    Z: (grid, _, given = 1) => grid.tab(given, -1),
    "`": toColumn,
    a: (grid, _, given = 1) => grid.position(grid.buffer.y + 1, grid.buffer.x + 1 + given),
    b: repeat,
    d: (grid, count) => grid.position(count, grid.buffer.x + 1),
    e: (grid, _, given = 1) => grid.position(grid.buffer.y + 1 + given, grid.buffer.x + 1),
    g: (grid, _, given = 0) => clearTabs(grid, given),
    j: left,
    k: up,
    " q": (grid, _, given = 0) => modes.setCursorShape(grid, given),
    '"q': (grid, _, given = 0) => {
      if (given === 1) protect(grid, false);
      else if (given <= 2) grid.pen.protect(false);
    },
    "$}": (grid, _, given = 2) => given < 2 && (grid.statusLine = given === 1),
  }),
);

function protect(grid: Grid, strictly: boolean): void {
  grid.pen.protect(true);
  grid.screen.strictProtection = strictly;
}

function clearTabs(grid: Grid, which: number): void {
  if (which === 0) grid.tabs.delete(grid.buffer.x);
  if (which === 3) grid.tabs.clear();
}

function repeat(grid: Grid, count: number): void {
  const character = grid.lastCharacter;
  for (let left = character && Math.min(count, MAX_REPEAT); left > 0; left--) {
    print(grid, character);
  }
}

export function runEscape(grid: Grid, name: string): void {
  const slot = /^[()*+][AB0]$/.test(name) ? "()*+".indexOf(name[0]!) : -1;
  if (slot < 0) return ESCAPES.get(name)?.(grid);
  const { slots } = grid.charsets;
  grid.charsets = {
    ...grid.charsets,
    slots: slots.slice(0, slot) + name[1] + slots.slice(slot + 1),
  };
}

export function runCsi(grid: Grid, sequence: Sequence): void {
  const { name, params } = sequence;
  switch (name) {
    case "m":
      return grid.pen.select(sequence);
    case "H":
    case "f":
      return params.length <= 2 ? grid.position(params[0] ?? 1, params[1] ?? 1) : undefined;
    case "r":
      return params.length <= 2 ? grid.setMargins(params[0] ?? 0, params[1] ?? 0) : undefined;
    case "?h":
    case "?l":
      return params.forEach((mode) => modes.setPrivateMode(grid, mode, name === "?h"));
    case "h":
    case "l":
      return params.forEach((mode) => modes.setAnsiMode(grid, mode, name === "h"));
    case "s":
      return params.length === 0 ? grid.saveCursor() : undefined;
    case "u":
      return grid.restoreCursor();
    case ">u":
    case "<u":
    case "=u":
      return modes.changeKeyboard(grid, name[0]!, params);
    default:
      if (params.length <= 1) COUNTED.get(name)?.(grid, params[0] || 1, params[0]);
  }
}
