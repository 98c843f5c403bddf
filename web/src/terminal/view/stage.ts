/**
 * The surface that a view shows, and the hidden one being built to replace it. They are swapped
 * between two steps of the feed, so both stand at the same place in the stream.
 */
import { signal, type Signal } from "@preact/signals";
import type { Terminal } from "@xterm/xterm";
import type { Size, Snapshot } from "../../protocol/generated";
import { findShift, type Rows } from "./anchor";
import type { Sink } from "./feed";
import { copySelection, parseNextWriteAtOnce, scrollNow } from "../xterm/workarounds";
import type { Surface } from "./surface";

// As long as xterm.js itself waits for a synchronized update to end.
const MAX_UPDATE_MS = 1000;

export interface StageOwner {
  makeSurface(size: Size): Surface;
  /** A drag or a composition is going on, which a swap would cut short. */
  engaged(): boolean;
  askForHistory(rows: number | null): void;
  /** Add `shift` to a row of the old surface for the same row of the new; null if it is gone. */
  swapped(shift: number | null): void;
}

export class Stage implements Sink {
  readonly shown: Signal<Surface>;
  /** The first snapshot has been painted. */
  readonly ready = signal(false);
  private staged: Surface | null = null;
  private restoring: Surface | null = null;
  /** False once output has been skipped: the shown surface then waits to be replaced. */
  private inStep = true;
  private writing = false;
  private stagedAt = 0;
  private updateTimer: number | undefined;
  private wantedRows = 0;
  private askedRows = 0;
  private afterFill: (() => void) | null = null;

  constructor(
    size: Size,
    private readonly owner: StageOwner,
  ) {
    this.shown = signal(owner.makeSurface(size));
  }

  begin(snapshot: Snapshot, seamless: boolean): void {
    this.askedRows = 0;
    const shown = this.shown.peek();
    const latest = this.staged ?? shown;
    const adds = snapshot.history > latest.historyRows;
    if (seamless && latest.state === "ready" && !adds) {
      if (snapshot.history >= snapshot.history_total) latest.account(snapshot);
      this.restoring = null;
      return;
    }
    this.staged?.dispose();
    this.staged = shown.state === "blank" ? null : this.owner.makeSurface(snapshot.size);
    if (this.staged && !seamless) this.inStep = false;
    this.restoring = this.staged ?? shown;
    this.restoring.prepare(snapshot);
    if (!this.staged) parseNextWriteAtOnce(shown.xterm);
  }

  restore(bytes: Uint8Array, done: () => void): void {
    if (this.restoring) this.restoring.emulator.write(bytes, done);
    else done();
  }

  restored(): void {
    if (this.restoring) this.restoring.state = "ready";
    if (this.restoring === this.shown.peek()) this.reveal();
    this.restoring = null;
    this.stagedAt = performance.now();
    this.settle();
  }

  append(bytes: Uint8Array, done: () => void): void {
    this.toEach((surface, written) => surface.emulator.write(bytes, written), done);
  }

  resize(size: Size, done: () => void): void {
    this.toEach((surface, resized) => surface.resize(size, resized), done);
  }

  /** Fill in history until there are this many rows, or all; then call `then`, the latest given. */
  fill(rows: number, then?: () => void): void {
    this.wantedRows = Math.max(this.wantedRows, rows);
    if (then) this.afterFill = then;
    this.settle();
  }

  /** What was asked of a stream that has ended will not come. */
  forgetAsked(): void {
    this.askedRows = 0;
    this.settle();
  }

  /** Swap if one is due and nothing is in its way, and ask for what is still wanted. */
  settle(): void {
    if (this.writing || this.restoring || (!this.ready.peek() && !this.staged)) return;
    if (this.staged && !this.trySwap(this.staged)) return;
    const shown = this.shown.peek();
    if (shown.missing && shown.historyRows < this.wantedRows) this.ask(this.wantedRows);
    else {
      const then = this.afterFill;
      this.wantedRows = 0;
      this.afterFill = null;
      then?.();
    }
  }

  dispose(): void {
    clearTimeout(this.updateTimer);
    this.staged?.dispose();
    this.shown.peek().dispose();
    this.staged = this.afterFill = null;
    this.writing = true;
  }

  private ask(rows: number): void {
    if (rows <= this.askedRows) return;
    this.askedRows = rows;
    this.owner.askForHistory(rows === Infinity ? null : rows);
  }

  private toEach(act: (surface: Surface, done: () => void) => void, done: () => void): void {
    const surfaces = [this.inStep ? this.shown.peek() : null, this.staged].filter((s) => !!s);
    let left = surfaces.length;
    this.writing = true;
    for (const surface of surfaces) {
      act(surface, () => {
        if (--left > 0) return;
        this.writing = false;
        this.settle();
        done();
      });
    }
  }

  private trySwap(next: Surface): boolean {
    if (this.owner.engaged() || this.midUpdate(next)) return false;
    const old = this.shown.peek();
    const reading = old.scrolledUp.peek() || old.selected.peek();
    let shift: number | null = null;
    if (this.inStep) shift = next.xterm.buffer.active.baseY - old.xterm.buffer.active.baseY;
    else if (reading) {
      if (next.missing) {
        // What the user reads stays up until the history that holds it has come.
        this.ask(Infinity);
        return false;
      }
      shift = findShift(rowsOf(old.xterm), rowsOf(next.xterm), ...rowsBeingRead(old.xterm));
    }
    if (shift !== null) carryOver(old.xterm, next.xterm, shift);
    const focused = old.xterm.textarea === document.activeElement;
    this.staged = null;
    this.inStep = true;
    this.shown.value = next;
    this.reveal();
    if (focused) next.xterm.focus();
    old.dispose();
    this.owner.swapped(shift);
    return true;
  }

  /** A surface that is inside a synchronized update has painted nothing yet. */
  private midUpdate(next: Surface): boolean {
    const left = this.stagedAt + MAX_UPDATE_MS - performance.now();
    clearTimeout(this.updateTimer);
    if (!next.xterm.modes.synchronizedOutputMode || next.painted || left <= 0) return false;
    this.updateTimer = window.setTimeout(() => this.settle(), left);
    return true;
  }

  private reveal(): void {
    this.shown.peek().show();
    this.ready.value = true;
  }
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

function carryOver(old: Terminal, next: Terminal, shift: number): void {
  const { viewportY, baseY } = old.buffer.active;
  if (viewportY < baseY) scrollNow(next, viewportY + shift);
  copySelection(old, next, shift);
}
