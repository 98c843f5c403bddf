/** Scrolls through a view's history, and fetches it from the host when the user needs it. */
import type { FoundLine, LinePosition } from "../../protocol/generated";
import { scrollNow } from "../xterm/workarounds";
import { locateHit } from "./lines";
import type { SurfaceSwapper } from "./surfaceSwapper";

export type ScrollTarget = "top" | "bottom" | "page-up" | "page-down" | "line-up" | "line-down";

// The first scroll fetches only this much, which comes at once however long the history is.
const FIRST_FETCH_ROWS = 1000;
// The rest is fetched this far before the top, so that scrolling need not stop for it.
const PREFETCH_MARGIN_ROWS = 400;

export class History {
  /** How many rows the user has scrolled past the top of the history that is loaded. */
  private overscrollRows = 0;

  constructor(
    private readonly surfaces: SurfaceSwapper,
    private readonly reachable: () => boolean,
  ) {}

  private get surface() {
    return this.surfaces.shown.peek();
  }

  /** Fetches all history and then calls `then`. If the host is unreachable, calls it at once. */
  loadAll(then?: () => void): void {
    if (this.reachable()) this.surfaces.loadHistory(Infinity, then);
    else then?.();
  }

  /** Fetches more history if scrolling by this many rows comes near the top. Up is negative. */
  prefetch(rows: number): void {
    const { lacksHistory, historyRows, xterm } = this.surface;
    const top = xterm.buffer.normal.viewportY + rows;
    if (rows > 0) this.overscrollRows = 0;
    if (!lacksHistory || rows > 0 || top > PREFETCH_MARGIN_ROWS || !this.reachable()) return;
    this.overscrollRows += Math.max(0, -top);
    this.surfaces.loadHistory(historyRows < FIRST_FETCH_ROWS ? FIRST_FETCH_ROWS : Infinity);
  }

  /** Finishes a scroll that ran out of history, now that a surface with more is showing. */
  swapped(): void {
    const { xterm } = this.surface;
    const rows = Math.round(this.overscrollRows);
    this.overscrollRows = 0;
    if (rows > 0) scrollNow(xterm, xterm.buffer.active.viewportY - rows);
  }

  typed(): void {
    this.overscrollRows = 0;
  }

  scrollBy(rows: number): void {
    if (rows === 0 || this.surface.alternate.peek()) return;
    this.prefetch(rows);
    scrollNow(this.surface.xterm, this.surface.xterm.buffer.active.viewportY + rows);
  }

  scroll(to: ScrollTarget): void {
    const { rows, buffer } = this.surface.xterm;
    if (to === "top") return this.loadAll(() => scrollNow(this.surface.xterm, 0));
    const by = to === "bottom" ? buffer.active.length : to.startsWith("page") ? rows - 1 : 1;
    this.scrollBy(to.endsWith("up") ? -by : by);
  }

  selectAll(): void {
    this.loadAll(() => this.surface.xterm.selectAll());
  }

  /** Scrolls the previous or next prompt to the top. Calls `none` if no prompt is marked. */
  jumpToPrompt(direction: -1 | 1, none: () => void): void {
    this.loadAll(() => {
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

  /** Scrolls to a search hit and selects it. Calls `absent` if this view cannot show its line. */
  revealHit(hit: FoundLine, position: LinePosition, absent: () => void): void {
    const select = () => {
      const { xterm, alternate } = this.surface;
      const { active } = xterm.buffer;
      const complete = !alternate.peek() && active.baseY < (xterm.options.scrollback ?? 0);
      const found = locateHit(active, hit, position, complete);
      if (!found) return absent();
      const { start, end } = found;
      scrollNow(xterm, start.y - (xterm.rows >> 1));
      xterm.select(start.x, start.y, (end.y - start.y) * xterm.cols + end.x - start.x);
    };
    this.loadAll(select);
  }
}
