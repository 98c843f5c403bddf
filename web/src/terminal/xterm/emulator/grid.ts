// A terminal's state beyond what xterm.js holds for it, and the moves of its cursor.

import { clearFlags } from "./cells";
import type { Attributes, Buffer, BufferService, Core, Line } from "../internals";
import { Pen, PLAIN, type Style } from "./pen";

const TAB_WIDTH = 8;
export const KEYBOARD_STACK = 8;

export interface Charsets {
  /** The final byte that designates each of G0 to G3. */
  readonly slots: string;
  readonly shifted: number;
  /** The slot for the next character only, or -1. */
  readonly once: number;
}

export const PLAIN_CHARSETS: Charsets = { slots: "BBBB", shifted: 0, once: -1 };

export interface SavedCursor {
  x: number;
  y: number;
  pendingWrap: boolean;
  origin: boolean;
  style: Style;
  charsets: Charsets;
}

/** What the primary and the alternate screen each have one of. */
export class Side {
  saved: SavedCursor | undefined;
  /** Undefined for the user's own choice. */
  shape: "block" | "underline" | "bar" | undefined;
  /** Every erase spares protected cells, not only a selective one. */
  strictProtection = false;
  /** A ring of kitty keyboard flags, those in force first. */
  keyboard: number[] = Array<number>(KEYBOARD_STACK).fill(0);
}

export class Grid {
  readonly service: BufferService;
  readonly pen: Pen;
  readonly plain: Attributes;
  /** The screen that is showing. Its `x` never passes the last column: see `pendingWrap`. */
  buffer: Buffer;
  primary = new Side();
  alternate = new Side();
  pendingWrap = false;
  /** That of the screen that is not showing, which counts when it is resized. */
  hiddenPendingWrap = false;
  charsets = PLAIN_CHARSETS;
  tabs = new Set<number>();
  /** The private modes that are on, of those that xterm.js must not act on by itself. */
  readonly modes = new Set<number>();
  newlineMode = false;
  /** Text goes to a status line, which there is none of. */
  statusLine = false;
  /** What REP repeats; 0 for nothing. */
  lastCharacter = 0;

  constructor(readonly core: Core) {
    this.service = core._bufferService;
    this.buffer = this.service.buffer;
    const { extended } = core._inputHandler.getAttrData();
    this.pen = new Pen(extended);
    this.plain = { fg: 0, bg: 0, extended };
    this.resetTabs();
  }

  get cols(): number {
    return this.service.cols;
  }

  get rows(): number {
    return this.service.rows;
  }

  get onAlternate(): boolean {
    return this.buffer === this.service.buffers.alt;
  }

  get side(): Side {
    return this.onAlternate ? this.alternate : this.primary;
  }

  get flags(): Core["coreService"]["decPrivateModes"] {
    return this.core.coreService.decPrivateModes;
  }

  /** A row of the screen, which is then drawn again. */
  row(y = this.buffer.y): Line {
    this.core._inputHandler._dirtyRowTracker.markDirty(y);
    return this.buffer.lines.get(this.buffer.ybase + y);
  }

  /** The row above the cursor, in history too. */
  rowAbove(): Line | undefined {
    const { y, ybase, lines } = this.buffer;
    return y > 0 ? this.row(y - 1) : ybase > 0 ? lines.get(ybase - 1) : undefined;
  }

  resetTabs(): void {
    this.tabs.clear();
    for (let x = TAB_WIDTH; x < this.cols - 1; x += TAB_WIDTH) this.tabs.add(x);
  }

  resetMargins(): void {
    this.buffer.scrollTop = 0;
    this.buffer.scrollBottom = this.rows - 1;
  }

  setMargins(top: number, bottom: number): void {
    [top, bottom] = [Math.max(top, 1), Math.min(bottom || this.rows, this.rows)];
    if (top >= bottom) return;
    this.buffer.scrollTop = top - 1;
    this.buffer.scrollBottom = bottom - 1;
    this.position(1, 1);
  }

  place(x: number, y: number): void {
    this.buffer.x = Math.max(0, Math.min(x, this.cols - 1));
    this.buffer.y = Math.max(0, Math.min(y, this.rows - 1));
    this.pendingWrap = false;
  }

  /** As CUP does: counting from 1, and from the top margin in origin mode. */
  position(row: number, col: number): void {
    const { scrollTop, scrollBottom } = this.buffer;
    const y = Math.max(row, 1) - 1;
    this.place(col - 1, this.flags.origin ? Math.min(scrollTop + y, scrollBottom) : y);
  }

  up(count: number): void {
    const { x, y, scrollTop } = this.buffer;
    this.place(x, Math.max(y - count, y >= scrollTop ? scrollTop : 0));
  }

  down(count: number): void {
    const { x, y, scrollBottom } = this.buffer;
    this.place(x, y <= scrollBottom ? Math.min(y + count, scrollBottom) : y + count);
  }

  left(count: number): void {
    const { scrollTop } = this.buffer;
    let { x, y } = this.buffer;
    if (this.flags.reverseWraparound && this.flags.wraparound) {
      if (this.pendingWrap) count--;
      if (x === 0 && y <= scrollTop) return this.place(0, scrollTop);
      for (; count > x && y !== scrollTop && y > 0 && this.row(y - 1).wraps; y--) {
        count -= x + 1;
        x = this.cols - 1;
      }
    }
    this.place(x - count, y);
  }

  /** Moves by `count` tab stops, to the right for a `step` of 1 and to the left for -1. */
  tab(count: number, step: 1 | -1): void {
    const edge = step > 0 ? this.cols - 1 : 0;
    while (count > 0 && this.buffer.x !== edge) {
      if (step < 0) this.pendingWrap = false;
      if (this.tabs.has((this.buffer.x += step))) count--;
    }
  }

  index(): void {
    const buffer = this.buffer;
    this.pendingWrap = false;
    if (buffer.y === buffer.scrollBottom) this.scroll(this.pen.blank);
    else if (buffer.y < this.rows - 1) buffer.y++;
  }

  /** Moves the rows between the margins up by one, into history if they start at the top. */
  scroll(blank: Attributes): void {
    this.service.scroll(blank);
    clearFlags(this.row(this.buffer.scrollBottom));
  }

  saveCursor(): void {
    const { buffer, pendingWrap, charsets, flags, pen } = this;
    const { x, y } = buffer;
    this.side.saved = { x, y, pendingWrap, origin: flags.origin, style: pen.style, charsets };
  }

  restoreCursor(): void {
    const saved = this.side.saved;
    this.place(saved?.x ?? 0, saved?.y ?? 0);
    this.pendingWrap = saved?.pendingWrap ?? false;
    this.flags.origin = saved?.origin ?? false;
    this.pen.style = saved?.style ?? PLAIN;
    this.charsets = saved?.charsets ?? PLAIN_CHARSETS;
  }
}
