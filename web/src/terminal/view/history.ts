/**
 * Scrolls through a view's history, and fetches it from the host when the user needs it. A view holds
 * a bounded number of rows. Past those, it holds a window of old history, which moves as it scrolls.
 */
import type { FoundLine, LinePosition } from "../../protocol/generated";
import { scrollNow } from "../xterm/workarounds";
import { locateHit } from "./lines";
import { NEWEST_SEGMENT, type SurfaceSwapper } from "./surfaceSwapper";

export type ScrollTarget = "top" | "bottom" | "page-up" | "page-down" | "line-up" | "line-down";

// The first scroll fetches only this much, which comes at once however long the history is.
const FIRST_FETCH_ROWS = 1000;
// More is fetched this far before the edge, so that scrolling need not stop for it.
const PREFETCH_MARGIN_ROWS = 400;
const OLDEST_SEGMENT = 0;
const PART_SELECTED =
  "Only the history that is loaded is selected. Read the history to copy it all.";

export interface HistoryOwner {
  reachable(): boolean;
  /** True while a selection is being extended by keyboard, which another window would cut. */
  selecting(): boolean;
  showNotice(text: string): void;
}

export class History {
  /** How many rows the user has scrolled past the history that is loaded. Up is negative. */
  private overscrollRows = 0;

  constructor(
    private readonly surfaces: SurfaceSwapper,
    private readonly owner: HistoryOwner,
  ) {}

  private get surface() {
    return this.surfaces.shown.peek();
  }

  /** Fetches all history that fits, and then calls `then`. It does not wait for a lost host. */
  loadAll(then?: () => void): void {
    if (this.owner.reachable()) this.surfaces.loadHistory(Infinity, then);
    else then?.();
  }

  /** Fetches more history if scrolling by this many rows comes near an edge. Up is negative. */
  prefetch(rows: number): void {
    const { lacksHistory, outgrown, historyRows, marks, xterm } = this.surface;
    const { viewportY } = xterm.buffer.normal;
    const [top, lowest] = [viewportY + rows, this.lowestTop];
    if (rows * this.overscrollRows < 0) this.overscrollRows = 0;
    if (!this.owner.reachable()) return;
    if (viewportY > (marks.gap ?? Infinity)) return this.surfaces.update();
    const nearTop = rows <= 0 && top <= PREFETCH_MARGIN_ROWS;
    const nearGap = rows >= 0 && top >= lowest - PREFETCH_MARGIN_ROWS;
    if (nearTop && lacksHistory) {
      this.overscrollRows += Math.min(0, top);
      this.surfaces.loadHistory(historyRows < FIRST_FETCH_ROWS ? FIRST_FETCH_ROWS : Infinity);
    } else if (((nearTop && outgrown) || nearGap) && !this.owner.selecting()) {
      this.overscrollRows += nearGap ? Math.max(0, top - lowest) : Math.min(0, top);
      // Output may have pushed out every mark. The newest history then comes again, with marks.
      this.surfaces.loadWindow(marks.nearest(Math.min(top, lowest))?.segment ?? NEWEST_SEGMENT);
    }
  }

  /** Finishes a scroll that ran out of history, now that a surface with more is showing. */
  swapped(): void {
    const rows = Math.round(this.overscrollRows);
    this.overscrollRows = 0;
    this.scrollBy(rows);
  }

  typed(): void {
    this.overscrollRows = 0;
  }

  scrollBy(rows: number): void {
    if (rows === 0 || this.surface.alternate.peek()) return;
    const { xterm } = this.surface;
    const top = Math.min(xterm.buffer.active.viewportY + rows, this.lowestTop);
    this.prefetch(rows);
    scrollNow(xterm, top);
  }

  scroll(to: ScrollTarget): void {
    const { xterm, partial } = this.surface;
    if (to === "top" || to === "bottom") this.overscrollRows = 0;
    if (to === "bottom") return scrollNow(xterm, xterm.buffer.active.baseY);
    const toTop = (): void => scrollNow(this.surface.xterm, 0);
    if (to === "top") return partial ? this.loadWindow(OLDEST_SEGMENT, toTop) : this.loadAll(toTop);
    const by = to.startsWith("page") ? xterm.rows - 1 : 1;
    this.scrollBy(to.endsWith("up") ? -by : by);
  }

  selectAll(): void {
    this.loadAll(() => {
      const { xterm, partial, marks } = this.surface;
      if (marks.gap === null) xterm.selectAll();
      else xterm.selectLines(0, marks.gap - 1);
      if (partial) this.owner.showNotice(PART_SELECTED);
    });
  }

  /** Scrolls the previous or next prompt to the top. Calls `none` if no prompt is marked. */
  jumpToPrompt(direction: -1 | 1, none: () => void): void {
    this.loadAll(() => {
      const { xterm, emulator, outgrown, partial, marks } = this.surface;
      const prompts = emulator.promptRows().filter((y) => y < (marks.gap ?? Infinity));
      if (prompts.length === 0 && !partial) return none();
      const { viewportY, baseY } = xterm.buffer.active;
      // With no further prompt in a window, go to its edge, where the next window is fetched.
      const row =
        direction < 0
          ? (prompts.findLast((y) => y < viewportY) ?? (outgrown ? 0 : viewportY))
          : (prompts.find((y) => y > viewportY) ?? Math.min(baseY, this.lowestTop));
      scrollNow(xterm, row);
    });
  }

  /** Scrolls to a search hit and selects it. Calls `absent` if this view cannot show its line. */
  revealHit(hit: FoundLine, position: LinePosition, absent: () => void): void {
    const select = (): boolean => {
      const { xterm, alternate, marks } = this.surface;
      const mark = alternate.peek() ? undefined : marks.above(position.number);
      const lines = position.number - (mark?.line ?? 0);
      const found = mark && locateHit(xterm.buffer.active, hit, mark.row, lines);
      if (!found) return false;
      const { start, end } = found;
      scrollNow(xterm, start.y - (xterm.rows >> 1));
      xterm.select(start.x, start.y, (end.y - start.y) * xterm.cols + end.x - start.x);
      return true;
    };
    this.overscrollRows = 0;
    if (select()) return;
    const inWindow = (): void => this.loadWindow(position.segment, () => select() || absent());
    if (this.surface.partial) inWindow();
    else this.loadAll(() => select() || inWindow());
  }

  /** The furthest down that scrolling may go while the user is in a window of old history. */
  private get lowestTop(): number {
    const { marks, xterm } = this.surface;
    const inWindow = marks.gap !== null && xterm.buffer.normal.viewportY <= marks.gap;
    return inWindow ? marks.gap - xterm.rows : Infinity;
  }

  private loadWindow(segment: number, then: () => void): void {
    if (this.owner.reachable()) this.surfaces.loadWindow(segment, then);
    else then();
  }
}
