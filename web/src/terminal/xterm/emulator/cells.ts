/**
 * Reads and writes the screen model's kinds of cell (wide, padding, erased) in xterm.js's lines.
 */

import type { Attributes, Line } from "../internals";

/** xterm.js keeps three 32-bit numbers for each cell. */
export const CELL_BYTES = 12;

// Bits of a cell's `fg` and `bg` words, as xterm.js lays them out.
export const COLOR = 0x3ffffff;
export const PALETTE = 0x2000000;
export const RGB = 0x3000000;
export const FG = {
  inverse: 1 << 26,
  bold: 1 << 27,
  underline: 1 << 28,
  blink: 1 << 29,
  invisible: 1 << 30,
  strikethrough: 1 << 31,
};
export const BG = {
  italic: 1 << 26,
  faint: 1 << 27,
  extended: 1 << 28,
  protected: 1 << 29,
  overline: 1 << 30,
  /**
   * Ours, in a bit that xterm.js does not use. It marks a row's last cell when that was skipped
   * because the next character was too wide for it.
   */
  padding: 1 << 31,
};
/** The `fg` that marks a cell erased with a background colour. xterm.js draws it as the default. */
export const ERASED = 1;

export const isWide = (line: Line, x: number): boolean => line.getWidth(x) === 2;
/** Whether this is the second cell of a wide character. */
export const isTail = (line: Line, x: number): boolean => line.getWidth(x) === 0;
export const isPadding = (line: Line, x: number): boolean => (line.getBg(x) & BG.padding) !== 0;

/** Whether rewrapping may drop this cell from the end of a line. */
export function isEmpty(line: Line, x: number): boolean {
  return !line.hasContent(x) && !isTail(line, x) && !isPadding(line, x) && line.getFg(x) !== ERASED;
}

/** The number of columns up to and including the last cell that is not empty. */
export function usedLength(line: Line): number {
  let length = line.length;
  while (length > 0 && isEmpty(line, length - 1)) length--;
  return length;
}

export function attributesAt(line: Line, x: number): Attributes {
  return { fg: line.getFg(x), bg: line.getBg(x) & ~BG.padding, extended: line.getExtended(x) };
}

export function setText(line: Line, x: number, text: string, width: number, style: Attributes) {
  line.setCellFromCodepoint(x, 0, width, style);
  for (const character of text) line.addCodepointToCell(x, character.codePointAt(0)!, width);
}

export function setPadding(line: Line, x: number, style: Attributes): void {
  const { fg, bg, extended } = style;
  line.setCellFromCodepoint(x, 0, 1, { fg, bg: bg | BG.padding, extended });
}

/** Turns a row's padding, if it has any, into an empty cell of the same style. */
export function unpad(line: Line): void {
  const last = line.length - 1;
  if (isPadding(line, last)) line.setCellFromCodepoint(last, 0, 1, attributesAt(line, last));
}

export function fill(line: Line, start: number, end: number, blank: Attributes): void {
  for (let x = start; x < end; x++) line.setCellFromCodepoint(x, 0, 1, blank);
}

export function clearFlags(line: Line): void {
  line._isWrapped = line.wraps = line.prompt = false;
}
