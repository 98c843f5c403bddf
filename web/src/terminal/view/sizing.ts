/** Tracks whether a view owns its terminal's size, and reports its size to the host only then. */
import { signal } from "@preact/signals";
import type { ClaimSize, Size, ViewSize } from "../../protocol/generated";
import type { Placement } from "../ladder/policy";

const MIN = { cols: 2, rows: 1 };
const MAX = { cols: 1000, rows: 500 };
// Each resize makes the program redraw and the history reflow, so a drag sends only a few.
const RESIZE_EVERY_MS = 80;
const MAX_UNANSWERED = 16;

export interface Pixels {
  width: number;
  height: number;
}

export interface Fit {
  size: Size;
  cell: Pixels;
  placement: Placement;
}

/** Stores the size that this browser tab last gave a terminal. It outlives views and reloads. */
export interface SizeStore {
  get(): string | null;
  set(value: string | null): void;
}

/**
 * The terminal size that fits. Null if not even the smallest does: the view counts as unmeasured.
 */
export function sizeThatFits(paneSize: Pixels, cell: Pixels): Size | null {
  const cols = Math.min(Math.floor(paneSize.width / cell.width + 0.01), MAX.cols);
  const rows = Math.min(Math.floor(paneSize.height / cell.height + 0.01), MAX.rows);
  return cols >= MIN.cols && rows >= MIN.rows ? { cols, rows } : null;
}

export class Sizing {
  readonly owner = signal(false);
  private fit: Fit | null = null;
  /** The kind of pane that claimed the size. A tile does not inherit a tab's claim. */
  private placement: Placement | null = null;
  /** The terminal's size as the host last reported it, such as "80x24". */
  private actual: string | null = null;
  /** The sizes sent to the host that it has not reported back yet. */
  private unanswered: string[] = [];
  private reported: string | null = null;
  private claimed = false;
  private timer: ReturnType<typeof setTimeout> | undefined;

  constructor(
    private readonly note: (note: ViewSize | ClaimSize) => void,
    private readonly store: SizeStore,
  ) {}

  /** Takes a new measurement, or null while the view is hidden or cannot be measured. */
  measured(fit: Fit | null): void {
    this.fit = fit;
    if (fit && this.placement !== null && fit.placement !== this.placement) this.release();
    this.reclaimIfUnchanged();
    if (this.timer === undefined || !fit) this.report();
  }

  /** Makes this view the owner of the size, because the user focused it or typed in it. */
  claim(placement: Placement): void {
    this.placement = placement;
    this.owner.value = true;
    this.claimed = false;
    this.report();
  }

  /**
   * Called before input is sent, which gives this view the size. Sends the latest measurement now.
   */
  typed(placement: Placement): void {
    if (this.owner.peek()) this.report();
    else this.claim(placement);
  }

  /** Takes the terminal's size from the stream. One that we did not ask for ends our ownership. */
  resized(size: Size): void {
    this.actual = keyOf(size);
    const answered = this.unanswered.lastIndexOf(this.actual);
    this.unanswered.splice(0, answered + 1);
    if (answered >= 0) this.remember();
    else if (this.unanswered.length === 0 && this.claimed && !this.remembered()) {
      this.release();
      this.store.set(null);
    }
    this.reclaimIfUnchanged();
  }

  /** Gives up ownership on a new stream, since another view may have taken the size meanwhile. */
  reopened(): void {
    if (this.actual !== null) this.release();
    this.actual = this.reported = null;
    this.unanswered = [];
    this.claimed = false;
    this.report();
  }

  dispose(): void {
    clearTimeout(this.timer);
  }

  private release(): void {
    this.owner.value = this.claimed = false;
    this.placement = null;
    this.unanswered = [];
  }

  /**
   * Claims the size again if it is still the one that this browser tab set: no other view took it.
   */
  private reclaimIfUnchanged(): void {
    if (!this.owner.peek() && this.fit && this.remembered(this.fit.placement)) {
      this.claim(this.fit.placement);
    }
  }

  private remembered(placement = this.placement): boolean {
    return this.store.get() === `${placement} ${this.actual}`;
  }

  private remember(): void {
    this.store.set(`${this.placement} ${this.actual}`);
  }

  private report(): void {
    const { fit } = this;
    if (!fit || !this.owner.peek()) {
      if (this.reported !== null)
        this.note({ type: "measured", size: null, cell_width: 1, cell_height: 1 });
      this.reported = null;
      return;
    }
    const key = keyOf(fit.size);
    if (key === this.reported && this.claimed) return;
    const cell = {
      cell_width: Math.round(fit.cell.width),
      cell_height: Math.round(fit.cell.height),
    };
    this.note({ type: "measured", size: fit.size, ...cell });
    if (!this.claimed) this.note({ type: "claim" });
    this.reported = key;
    this.claimed = true;
    if (key === this.actual && this.unanswered.length === 0) this.remember();
    else if (key !== this.unanswered.at(-1)) {
      this.unanswered = [...this.unanswered, key].slice(-MAX_UNANSWERED);
    }
    clearTimeout(this.timer);
    this.timer = setTimeout(() => {
      this.timer = undefined;
      this.report();
    }, RESIZE_EVERY_MS);
  }
}

function keyOf({ cols, rows }: Size): string {
  return `${cols}x${rows}`;
}
