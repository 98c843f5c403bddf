/** Moving through a view's history, which is fetched from the host as the user reaches for it. */
import { scrollNow } from "../xterm/workarounds";
import { locateText } from "./lines";
import type { Stage } from "./stage";

export type ScrollTarget = "top" | "bottom" | "page-up" | "page-down" | "line-up" | "line-down";

// The first scroll fetches only this much, which comes at once however long the history is.
const FIRST_ROWS = 1000;
// The rest is fetched this far before the top, so that scrolling need not stop for it.
const LEAD_ROWS = 400;

export class History {
  /** How far the user has scrolled past the top of what is here. */
  private owedRows = 0;

  constructor(
    private readonly stage: Stage,
    private readonly reachable: () => boolean,
  ) {}

  private get surface() {
    return this.stage.shown.peek();
  }

  /** Call `then` once all history is here, or at once if it cannot be had. */
  all(then?: () => void): void {
    if (this.reachable()) this.stage.fill(Infinity, then);
    else then?.();
  }

  /** The view is about to scroll by this many rows; up is negative. */
  approach(rows: number): void {
    const { missing, historyRows, xterm } = this.surface;
    const top = xterm.buffer.normal.viewportY + rows;
    if (rows > 0) this.owedRows = 0;
    if (!missing || rows > 0 || top > LEAD_ROWS || !this.reachable()) return;
    this.owedRows += Math.max(0, -top);
    this.stage.fill(historyRows < FIRST_ROWS ? FIRST_ROWS : Infinity);
  }

  /** New rows have come: finish the scroll that ran out of them. */
  swapped(): void {
    const { xterm } = this.surface;
    const rows = Math.round(this.owedRows);
    this.owedRows = 0;
    if (rows > 0) scrollNow(xterm, xterm.buffer.active.viewportY - rows);
  }

  typed(): void {
    this.owedRows = 0;
  }

  scrollBy(rows: number): void {
    if (rows === 0 || this.surface.alternate.peek()) return;
    this.approach(rows);
    scrollNow(this.surface.xterm, this.surface.xterm.buffer.active.viewportY + rows);
  }

  scroll(to: ScrollTarget): void {
    const { rows, buffer } = this.surface.xterm;
    if (to === "top") return this.all(() => scrollNow(this.surface.xterm, 0));
    const by = to === "bottom" ? buffer.active.length : to.startsWith("page") ? rows - 1 : 1;
    this.scrollBy(to.endsWith("up") ? -by : by);
  }

  selectAll(): void {
    this.all(() => this.surface.xterm.selectAll());
  }

  /** Bring the previous or next prompt to the top. */
  jumpToPrompt(direction: -1 | 1, none: () => void): void {
    this.all(() => {
      const { xterm, emulator } = this.surface;
      const prompts = emulator.promptRows();
      if (prompts.length === 0) return none();
      const { viewportY, baseY } = xterm.buffer.active;
      const row =
        direction < 0
          ? (prompts.findLast((y) => y < viewportY) ?? viewportY)
          : (prompts.find((y) => y > viewportY) ?? baseY);
      scrollNow(xterm, row);
    });
  }

  /** Select the line with this text that is nearest to where it was, or `match` within it. */
  revealLine(text: string, fromBottom: number, match: string | undefined, gone: () => void): void {
    this.all(() => {
      const { xterm } = this.surface;
      const found = locateText(xterm.buffer.active, text, fromBottom, match);
      if (!found) return gone();
      scrollNow(xterm, found.start.y - (xterm.rows >> 1));
      const { start, end } = found;
      xterm.select(start.x, start.y, (end.y - start.y) * xterm.cols + end.x - start.x);
    });
  }
}
