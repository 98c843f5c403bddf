/**
 * One xterm.js instance and its element. It takes one snapshot and then only appended output. A
 * later snapshot goes into a new surface.
 */
import { batch, signal } from "@preact/signals";
import { Terminal, type ITerminalOptions } from "@xterm/xterm";
import "@xterm/xterm/css/xterm.css";
import { installEmulator, EMULATOR_OPTIONS } from "../xterm/emulator";
import { MAX_LEAD_IN_ROWS } from "../xterm/emulator/model.json";
import type { Size, Snapshot } from "../../protocol/generated";
import { HistoryMarks } from "./historyMarks";
import { optionsOf, type ViewAppearance } from "../appearance";
import {
  measureAgain,
  paintNow,
  restartAnnouncements,
  undoScaleForMouse,
  useWholePixelCells,
} from "../xterm/workarounds";

const SYNCHRONIZED_UPDATE = 2026;
const MAX_UNPAINTED_MS = 50;
// So many rows of new output can come before they push out the top of a window of old history.
const WINDOW_SPARE_ROWS = 2000;

export class Surface {
  readonly element = document.createElement("div");
  readonly xterm: Terminal;
  readonly emulator: ReturnType<typeof installEmulator>;
  readonly size;
  readonly cell = signal({ width: 8, height: 16 });
  readonly scrolledUp = signal(false);
  readonly selected = signal(false);
  readonly alternate = signal(false);
  readonly mouseTracking = signal(false);
  state: "blank" | "restoring" | "ready" = "blank";
  marks = new HistoryMarks();
  /** The segment that its history was fetched around, or null if it has the newest history. */
  around: number | null = null;
  private olderRowsOmitted = false;
  /** The most rows of history that it holds. */
  private limit = 0;
  /** Once it holds this many rows, the host has older ones than it has room for. */
  private outgrownAt = Infinity;
  private trimmedTo: number | null = null;
  private options: ITerminalOptions;
  private paintedAt = 0;
  private readonly ended = new AbortController();

  constructor(parent: HTMLElement, size: Size, appearance: ViewAppearance, maxRows: number) {
    this.size = signal(size);
    this.options = optionsOf(appearance);
    this.element.className = "terminal-surface unready";
    parent.append(this.element);
    const xterm = new Terminal({
      ...EMULATOR_OPTIONS,
      ...this.options,
      ...size,
      // Most snapshots set just this. Any change of an option rewrites xterm.js's style sheets.
      scrollback: maxRows,
      altClickMovesCursor: false,
      showCursorImmediately: true,
    });
    this.xterm = xterm;
    this.emulator = installEmulator(xterm);
    useWholePixelCells(xterm);
    xterm.open(this.element);
    undoScaleForMouse(xterm);
    for (const on of [xterm.onWriteParsed, xterm.onScroll, xterm.onSelectionChange]) {
      on(() => this.updateSignals());
    }
    xterm.onDimensionsChange(() => this.updateSignals());
    xterm.onRender(() => (this.paintedAt = this.state === "ready" ? performance.now() : 0));
    xterm.parser.registerCsiHandler({ prefix: "?", final: "h" }, (modes) => {
      if (modes.includes(SYNCHRONIZED_UPDATE)) this.paintBetweenUpdates();
      return false;
    });
    this.updateSignals();
  }

  /** Aborts when the surface is disposed. */
  get lifetime(): AbortSignal {
    return this.ended.signal;
  }

  /** True once it has drawn a whole frame since its snapshot. */
  get painted(): boolean {
    return this.paintedAt > 0;
  }

  get historyRows(): number {
    return this.xterm.buffer.normal.baseY;
  }

  /** True if the host has older rows of history than this surface holds. */
  get lacksHistory(): boolean {
    return (this.olderRowsOmitted || this.atTrimLimit) && this.historyRows < this.limit;
  }

  /** True if the host has older history than fits, which only another window can show. */
  get outgrown(): boolean {
    return this.historyRows >= this.outgrownAt;
  }

  /** True if it cannot be made to hold all the history. */
  get partial(): boolean {
    return this.outgrown || this.marks.gap !== null;
  }

  /** Listens for an event before xterm.js gets it. */
  intercept<K extends keyof HTMLElementEventMap>(
    type: K,
    listener: (event: HTMLElementEventMap[K]) => void,
  ): void {
    const options = { capture: true, passive: false, signal: this.lifetime };
    this.element.addEventListener(type, listener, options);
  }

  /** Applies a snapshot's size and history limits. Call this before writing any of its bytes. */
  prepare(snapshot: Snapshot, maxRows: number): void {
    this.state = "restoring";
    this.emulator.resize(snapshot.size.cols, snapshot.size.rows);
    this.setHistoryLimits(snapshot, maxRows);
  }

  setHistoryLimits(snapshot: Snapshot, maxRows: number): void {
    const { history, history_total, history_limit, window } = snapshot;
    const limit = Math.min(history_limit, maxRows);
    this.around = window.around;
    if (window.around === null) {
      this.olderRowsOmitted = history < Math.min(history_total, limit);
      this.limit = limit;
      this.outgrownAt = history_limit > limit ? limit - (history_total - history) : Infinity;
    } else {
      this.limit = Math.max(limit, history + WINDOW_SPARE_ROWS);
      this.outgrownAt = window.has_older ? 0 : this.limit;
    }
    this.xterm.options.scrollback = Math.min(this.trimmedTo ?? Infinity, this.limit);
  }

  /** Call this once all of the snapshot has been written. */
  restored({ window: { marks, gap } }: Snapshot): void {
    this.state = "ready";
    const track = (above: number) => this.emulator.trackRow(this.historyRows - above);
    this.marks = new HistoryMarks(marks, gap, track);
  }

  resize(size: Size, done: () => void): void {
    this.emulator.resize(size.cols, size.rows);
    this.emulator.write(new Uint8Array(), () => {
      this.updateSignals();
      done();
    });
  }

  /** Keeps only this many rows of history. Null goes back to the configured limit. */
  trim(wanted: number | null): void {
    // With fewer rows, a resize could rewrap the screen differently from the host.
    const rows = wanted === null ? null : Math.max(wanted, MAX_LEAD_IN_ROWS);
    if (rows === this.trimmedTo) return;
    this.olderRowsOmitted ||= this.atTrimLimit;
    this.trimmedTo = rows;
    this.xterm.options.scrollback = Math.min(rows ?? Infinity, this.limit);
  }

  show(): void {
    this.element.classList.remove("unready");
    restartAnnouncements(this.xterm);
    this.updateSignals();
    paintNow(this.xterm);
  }

  fontLoaded(): void {
    measureAgain(this.xterm);
    this.updateSignals(); // xterm.js announces no new dimensions for this.
  }

  setAppearance(appearance: ViewAppearance): void {
    const [before, after] = [this.options, optionsOf(appearance)];
    const changed = Object.entries(after).filter(
      ([key, value]) => JSON.stringify(value) !== JSON.stringify(before[key as keyof typeof after]),
    );
    this.options = after;
    this.xterm.options = Object.fromEntries(changed);
  }

  dispose(): void {
    this.ended.abort();
    this.emulator.dispose();
    this.xterm.dispose();
    this.element.remove();
  }

  private get atTrimLimit(): boolean {
    return this.trimmedTo !== null && this.historyRows >= this.trimmedTo;
  }

  private updateSignals(): void {
    const { buffer, cols, rows, dimensions, modes } = this.xterm;
    const width = dimensions!.device.cell.width / devicePixelRatio;
    const height = dimensions!.device.cell.height / devicePixelRatio;
    const [size, cell] = [this.size.peek(), this.cell.peek()];
    batch(() => {
      if (size.cols !== cols || size.rows !== rows) this.size.value = { cols, rows };
      if (cell.width !== width || cell.height !== height) this.cell.value = { width, height };
      this.scrolledUp.value = buffer.active.viewportY < buffer.active.baseY;
      this.selected.value = this.xterm.hasSelection();
      this.alternate.value = buffer.active.type === "alternate";
      this.mouseTracking.value = modes.mouseTrackingMode !== "none";
    });
  }

  /**
   * Paints just before a synchronized update begins. When updates come back to back, every frame
   * can fall inside one, and xterm.js would never paint.
   */
  private paintBetweenUpdates(): void {
    const overdue = !this.painted || performance.now() - this.paintedAt > MAX_UNPAINTED_MS;
    if (overdue && this.state === "ready" && !this.xterm.modes.synchronizedOutputMode) {
      paintNow(this.xterm);
    }
  }
}
