/** Holds the terminal state that xterm.js does not keep for us, and moves the cursor. */

import { clearFlags } from "./cells";
import type { Attributes, Buffer, BufferService, Core, Line } from "../internals";
import { Pen, PLAIN, type Style } from "./pen";

const TAB_WIDTH = 8;
export const KEYBOARD_STACK = 8;

export interface Charsets {
  /** The final byte that designates each of G0 to G3. */
  readonly slots: string;
  /** The slot in use. */
  readonly shifted: number;
  /** The slot for the next character only (a single shift), or -1. */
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

/** The state that the primary and the alternate screen each keep for themselves. */
export class ScreenState {
  saved: SavedCursor | undefined;
  /** The cursor's shape. Undefined means the one in the user's settings. */
  shape: "block" | "underline" | "bar" | undefined;
  /** If true, every erase skips protected cells. Otherwise only a selective erase does. */
  strictProtection = false;
  /**
   * The stack of kitty keyboard flags, top first. Its size is fixed, so a push drops the oldest.
   */
  keyboard: number[] = Array<number>(KEYBOARD_STACK).fill(0);
}

export class Grid {
  readonly service: BufferService;
  readonly pen: Pen;
  readonly plain: Attributes;
  /** The screen that is showing. Its `x` never passes the last column: see `pendingWrap`. */
  buffer: Buffer;
  primary = new ScreenState();
  alternate = new ScreenState();
  /** True after printing in the last column: the next character first wraps to a new row. */
  pendingWrap = false;
  /** The `pendingWrap` of the screen that is not showing. A resize moves that cursor too. */
  hiddenPendingWrap = false;
  charsets = PLAIN_CHARSETS;
  tabs = new Set<number>();
  /** The private modes that are on, among those that we track instead of xterm.js. */
  readonly modes = new Set<number>();
  newlineMode = false;
  /** True while the program directs text to the status line. There is none, so it is dropped. */
  statusLine = false;
  /** The character that REP (`CSI b`) repeats, or 0 for none. */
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

  get screen(): ScreenState {
    return this.onAlternate ? this.alternate : this.primary;
  }

  get flags(): Core["coreService"]["decPrivateModes"] {
    return this.core.coreService.decPrivateModes;
  }

  /** Returns a row of the screen, and marks it to be drawn again. */
  row(y = this.buffer.y): Line {
    this.core._inputHandler._dirtyRowTracker.markDirty(y);
    return this.buffer.lines.get(this.buffer.ybase + y);
  }

  /** The row above the cursor, which may be the last row of history. */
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

  /** Moves the cursor as CUP does: counting from 1, and from the top margin in origin mode. */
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

  /** Moves the cursor down a row, or scrolls if it is on the bottom margin (IND). */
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
    this.screen.saved = { x, y, pendingWrap, origin: flags.origin, style: pen.style, charsets };
  }

  restoreCursor(): void {
    const saved = this.screen.saved;
    this.place(saved?.x ?? 0, saved?.y ?? 0);
    this.pendingWrap = saved?.pendingWrap ?? false;
    this.flags.origin = saved?.origin ?? false;
    this.pen.style = saved?.style ?? PLAIN;
    this.charsets = saved?.charsets ?? PLAIN_CHARSETS;
  }
}
