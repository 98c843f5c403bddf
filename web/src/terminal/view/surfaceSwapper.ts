/**
 * Owns the surface that a view shows, and the hidden one that a new snapshot is written into. It
 * swaps them between two steps of the output queue, so that no output is lost or repeated.
 */
import { signal, type Signal } from "@preact/signals";
import type { Terminal } from "@xterm/xterm";
import type { Size, Snapshot } from "../../protocol/generated";
import { findShift, type Rows } from "./scrollAnchor";
import type { OutputSink } from "./outputQueue";
import { transferSelection, parseNextWriteAtOnce, scrollNow } from "../xterm/workarounds";
import type { Surface } from "./surface";

// As long as xterm.js itself waits for a synchronized update to end.
const MAX_UPDATE_MS = 1000;
// A window of old history has at least this many rows on each side of its middle, and otherwise
// this share of what a view may hold. Whole segments add some more.
const MIN_WINDOW_SIDE_ROWS = 1000;
const WINDOW_SIDE_SHARE = 0.3;
/** Stands for the segment that the newest history will go into. */
export const NEWEST_SEGMENT = Number.MAX_SAFE_INTEGER;

export interface SurfaceOwner {
  makeSurface(size: Size): Surface;
  /** True during a drag or an input method's composition, which a swap would cut short. */
  interacting(): boolean;
  /** The most rows of history that a surface should hold. */
  maxHistoryRows(): number;
  askForHistory(rows: number, around: number | null): void;
  /** Called after a swap. An old row plus `shift` is the same row now. Null if it is not known. */
  swapped(shift: number | null): void;
}

export class SurfaceSwapper implements OutputSink {
  readonly shown: Signal<Surface>;
  /** True once the first snapshot has been painted. */
  readonly ready = signal(false);
  /** The hidden surface that will replace the shown one. */
  private pending: Surface | null = null;
  /** The surface that the current snapshot goes into. Null if that snapshot adds nothing. */
  private restoring: Surface | null = null;
  private snapshot: Snapshot | null = null;
  /**
   * False once output has been skipped. The shown surface then gets no more, until it is replaced.
   */
  private inSync = true;
  private writing = false;
  private pendingSince = 0;
  private updateTimer: number | undefined;
  private wantedRows = 0;
  private wantedWindow: number | null = null;
  /** The request that has not been answered yet. */
  private asked: { rows: number; around: number | null } | null = null;
  private afterLoad: (() => void) | null = null;

  constructor(
    size: Size,
    private readonly owner: SurfaceOwner,
  ) {
    this.shown = signal(owner.makeSurface(size));
  }

  begin(snapshot: Snapshot, seamless: boolean): void {
    this.asked = null;
    this.snapshot = snapshot;
    const shown = this.shown.peek();
    const latest = this.pending ?? shown;
    const { maxRows } = this;
    const moves = snapshot.window.around !== null || latest.marks.gap !== null;
    const adds = moves || snapshot.history > latest.historyRows;
    if (seamless && latest.state === "ready" && !adds) {
      if (snapshot.history >= snapshot.history_total) latest.setHistoryLimits(snapshot, maxRows);
      this.restoring = null;
      return;
    }
    this.pending?.dispose();
    this.pending = shown.state === "blank" ? null : this.owner.makeSurface(snapshot.size);
    if (this.pending && !seamless) this.inSync = false;
    this.restoring = this.pending ?? shown;
    this.restoring.prepare(snapshot, maxRows);
    if (!this.pending) parseNextWriteAtOnce(shown.xterm);
  }

  restore(bytes: Uint8Array, done: () => void): void {
    if (this.restoring) this.restoring.emulator.write(bytes, done);
    else done();
  }

  restored(): void {
    this.restoring?.restored(this.snapshot!);
    if (this.restoring === this.shown.peek()) this.reveal();
    this.restoring = null;
    this.pendingSince = performance.now();
    this.update();
  }

  append(bytes: Uint8Array, done: () => void): void {
    this.applyToEach((surface, written) => surface.emulator.write(bytes, written), done);
  }

  resize(size: Size, done: () => void): void {
    this.applyToEach((surface, resized) => surface.resize(size, resized), done);
  }

  /**
   * Fetches history until there are `rows` rows, or all that fit. Then calls the last `then` it was given.
   */
  loadHistory(rows: number, then?: () => void): void {
    this.wantedRows = Math.max(this.wantedRows, rows);
    if (then) this.afterLoad = then;
    this.update();
  }

  /** Replaces the history with that around the start of a segment, and then calls `then`. */
  loadWindow(segment: number, then?: () => void): void {
    if (then || this.wantedWindow === null) this.wantedWindow = segment;
    if (then) this.afterLoad = then;
    this.update();
  }

  /**
   * Asks again for any history still wanted, because a stream that has ended will not deliver it.
   */
  repeatHistoryRequest(): void {
    this.asked = null;
    this.update();
  }

  /**
   * Swaps surfaces if a new one is ready and nothing prevents it, and asks for any wanted history.
   */
  update(): void {
    if (this.writing || this.restoring || (!this.ready.peek() && !this.pending)) return;
    if (this.pending && !this.trySwap(this.pending)) return;
    const shown = this.shown.peek();
    if (this.wantedWindow !== null) return this.requestWindow(this.wantedWindow);
    if (shown.lacksHistory && shown.historyRows < Math.min(this.wantedRows, this.maxRows)) {
      return this.request(this.wantedRows);
    }
    const then = this.afterLoad;
    this.wantedRows = 0;
    this.afterLoad = null;
    then?.();
    // Once the user has left a window of old history, the newest history takes its place.
    const { viewportY, baseY } = shown.xterm.buffer.normal;
    if (isPastGap(shown) && this.wantedWindow === null) {
      this.request(viewportY < baseY ? baseY - viewportY + MIN_WINDOW_SIDE_ROWS : 0);
    }
  }

  dispose(): void {
    clearTimeout(this.updateTimer);
    this.pending?.dispose();
    this.shown.peek().dispose();
    this.pending = this.afterLoad = null;
    this.writing = true;
  }

  private get maxRows(): number {
    return this.owner.maxHistoryRows();
  }

  private requestWindow(segment: number): void {
    const side = Math.max(MIN_WINDOW_SIDE_ROWS, Math.ceil(this.maxRows * WINDOW_SIDE_SHARE));
    this.request(segment === NEWEST_SEGMENT ? this.maxRows : side, segment);
  }

  private request(wanted: number, around: number | null = null): void {
    const rows = Math.min(wanted, this.maxRows);
    if (this.asked && this.asked.around === around && rows <= this.asked.rows) return;
    this.asked = { rows, around };
    this.owner.askForHistory(rows, around);
  }

  private applyToEach(act: (surface: Surface, done: () => void) => void, done: () => void): void {
    const surfaces = [this.inSync ? this.shown.peek() : null, this.pending].filter((s) => !!s);
    let left = surfaces.length;
    this.writing = true;
    for (const surface of surfaces) {
      act(surface, () => {
        if (--left > 0) return;
        this.writing = false;
        this.update();
        done();
      });
    }
  }

  private trySwap(next: Surface): boolean {
    if (this.owner.interacting() || this.waitsForUpdate(next)) return false;
    const old = this.shown.peek();
    const reading = old.scrolledUp.peek() || old.selected.peek();
    let shift: number | null = null;
    const top = old.xterm.buffer.normal.viewportY;
    const inWindow = old.around !== null && old.scrolledUp.peek() && !isPastGap(old);
    if (inWindow && !this.inSync && next.around === null) {
      // Keep showing what the user is reading until the history that holds it has arrived.
      this.requestWindow(old.marks.nearest(top)?.segment ?? old.around!);
      return false;
    }
    if (inWindow || (next.marks.gap !== null && old.scrolledUp.peek())) {
      shift = old.marks.shiftTo(next.marks, top);
    }
    const sameRows = (old.marks.gap === null || isPastGap(old)) && next.marks.gap === null;
    if (shift === null && sameRows && this.inSync)
      shift = next.xterm.buffer.active.baseY - old.xterm.buffer.active.baseY;
    else if (shift === null && sameRows && reading) {
      if (next.lacksHistory) {
        this.request(Infinity);
        return false;
      }
      shift = findShift(rowsOf(old.xterm), rowsOf(next.xterm), ...rowsBeingRead(old.xterm));
    }
    if (shift !== null) copyViewport(old, next, shift);
    if (next.around === this.wantedWindow) this.wantedWindow = null;
    const focused = old.xterm.textarea === document.activeElement;
    this.pending = null;
    this.inSync = true;
    this.shown.value = next;
    this.reveal();
    if (focused) next.xterm.focus();
    old.dispose();
    this.owner.swapped(shift);
    return true;
  }

  /** True while a swap should wait: `next` is inside a synchronized update, and has not painted. */
  private waitsForUpdate(next: Surface): boolean {
    const left = this.pendingSince + MAX_UPDATE_MS - performance.now();
    clearTimeout(this.updateTimer);
    if (!next.xterm.modes.synchronizedOutputMode || next.painted || left <= 0) return false;
    this.updateTimer = window.setTimeout(() => this.update(), left);
    return true;
  }

  private reveal(): void {
    this.shown.peek().show();
    this.ready.value = true;
  }
}

/** True if the surface has a window of old history, but shows the newer rows below it. */
function isPastGap({ marks: { gap }, xterm }: Surface): boolean {
  const { viewportY, baseY } = xterm.buffer.normal;
  return gap !== null && (viewportY > gap || viewportY === baseY);
}

function rowsOf({ buffer: { active } }: Terminal): Rows {
  return { length: active.length, text: (y) => active.getLine(y)?.translateToString(true) ?? "" };
}

function rowsBeingRead(xterm: Terminal): [number, number] {
  const { viewportY, baseY } = xterm.buffer.active;
  const selection = xterm.getSelectionPosition();
  if (viewportY === baseY && selection) return [selection.start.y, selection.end.y];
  return [viewportY, baseY - 1];
}

/** Gives the new terminal the scroll position and the selection of the old one. */
function copyViewport(old: Surface, next: Surface, shift: number): void {
  const { viewportY, baseY } = old.xterm.buffer.active;
  if (viewportY < baseY) scrollNow(next.xterm, viewportY + shift);
  const end = old.xterm.getSelectionPosition()?.end.y ?? 0;
  if (end + shift < (next.marks.gap ?? Infinity)) transferSelection(old.xterm, next.xterm, shift);
}
