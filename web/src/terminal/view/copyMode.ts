/** Copy mode: selecting and copying by keyboard. The selection also shows where its cursor is. */
import { signal } from "@preact/signals";
import type { IMarker } from "@xterm/xterm";
import { latinKey } from "../../ui/keyNames";
import { copySelection } from "./clipboard";
import { scrollNow } from "../xterm/workarounds";
import type { Cell } from "./lines";
import { move, type TextGrid } from "./motions";
import type { TerminalView } from "./view";

export class CopyMode {
  readonly active = signal(false);
  private cursor: Cell = { x: 0, y: 0 };
  private anchor: Cell | null = null;
  private wholeLines = false;
  /** Follows the cursor's row while old rows leave the history. */
  private marker: IMarker | undefined;

  constructor(private readonly view: TerminalView) {}

  get selecting(): boolean {
    return this.active.peek() && this.anchor !== null;
  }

  enter(): void {
    const { xterm } = this.view.surface;
    const { baseY, viewportY, cursorX, cursorY } = xterm.buffer.active;
    const y = Math.min(baseY + cursorY, viewportY + xterm.rows - 1);
    this.cursor = xterm.getSelectionPosition()?.start ?? {
      x: Math.min(cursorX, xterm.cols - 1),
      y,
    };
    this.anchor = null;
    this.active.value = true;
    xterm.focus();
    this.draw();
    this.view.history.loadAll();
  }

  leave(): void {
    if (!this.active.peek()) return;
    this.active.value = false;
    this.marker?.dispose();
    this.view.surface.xterm.clearSelection();
  }

  /**
   * Restores the cursor on a new surface. `shift` is how far rows moved, or null if they are gone.
   */
  swapped(shift: number | null): void {
    if (!this.active.peek()) return;
    if (shift === null) return this.enter();
    this.shift(shift);
    this.draw();
  }

  /**
   * Handles a key. Returns true if it consumed the key, as it does every key while the mode is on.
   */
  press(event: KeyboardEvent): boolean {
    if (!this.active.peek()) return false;
    const key = (event.ctrlKey ? "^" : "") + latinKey(event);
    if (this.marker && !this.marker.isDisposed) this.shift(this.marker.line - this.cursor.y);
    if (["y", "Enter", "^C"].includes(key)) copySelection(this.view);
    if (["y", "Enter", "^C", "q", "Escape", "^c"].includes(key)) {
      this.leave();
      this.view.history.scroll("bottom");
      return true;
    }
    if (["v", "V", " "].includes(key)) {
      const again = this.anchor !== null && this.wholeLines === (key === "V");
      this.anchor = again ? null : (this.anchor ?? this.cursor);
      this.wholeLines = key === "V";
    } else if (event.shiftKey && /^(Arrow|Page|Home|End)/.test(event.key) && !this.anchor) {
      [this.anchor, this.wholeLines] = [this.cursor, false];
    }
    this.cursor = move(key, this.cursor, this.grid()) ?? this.cursor;
    this.draw();
    return true;
  }

  private shift(rows: number): void {
    const moved = ({ x, y }: Cell): Cell => ({ x, y: Math.max(0, y + rows) });
    this.cursor = moved(this.cursor);
    this.anchor &&= moved(this.anchor);
  }

  private grid(): TextGrid {
    const { cols, rows, buffer } = this.view.surface.xterm;
    const at = (x: number, y: number): string => {
      const cell = buffer.active.getLine(y)?.getCell(x);
      return cell?.getWidth() === 0 ? "" : cell?.getChars() || " ";
    };
    return { cols, rows, length: buffer.active.length, at };
  }

  private draw(): void {
    const { xterm } = this.view.surface;
    const { cols, rows } = xterm;
    const { viewportY, baseY, cursorY } = xterm.buffer.active;
    const { cursor, anchor } = this;
    const places = [cursor, anchor ?? cursor].map(({ x, y }) => y * cols + x);
    let [from, to] = [Math.min(...places), Math.max(...places) + 1];
    if (anchor && this.wholeLines) [from, to] = [from - (from % cols), Math.ceil(to / cols) * cols];
    xterm.select(from % cols, Math.floor(from / cols), to - from);
    scrollNow(xterm, Math.min(cursor.y, Math.max(viewportY, cursor.y - rows + 1)));
    this.marker?.dispose();
    this.marker = xterm.registerMarker(cursor.y - baseY - cursorY);
  }
}
