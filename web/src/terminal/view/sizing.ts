/** Decides when a view tells the host its size: only once the terminal's size belongs to it. */
import { signal } from "@preact/signals";
import type { Claim, Measured, Size } from "../../protocol/generated";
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

/** What this browser tab last made of a terminal's size. It outlives views and reloads. */
export interface Memory {
  get(): string | null;
  set(value: string | null): void;
}

/** Null if not even the smallest terminal fits: such a view counts as unmeasured. */
export function sizeThatFits(room: Pixels, cell: Pixels): Size | null {
  const cols = Math.min(Math.floor(room.width / cell.width + 0.01), MAX.cols);
  const rows = Math.min(Math.floor(room.height / cell.height + 0.01), MAX.rows);
  return cols >= MIN.cols && rows >= MIN.rows ? { cols, rows } : null;
}

export class Sizing {
  readonly owner = signal(false);
  private fit: Fit | null = null;
  /** The kind of pane that took the size. A tile does not inherit a tab's claim. */
  private placement: Placement | null = null;
  private actual: string | null = null;
  private unanswered: string[] = [];
  private told: string | null = null;
  private claimed = false;
  private timer: ReturnType<typeof setTimeout> | undefined;

  constructor(
    private readonly note: (note: Measured | Claim) => void,
    private readonly memory: Memory,
  ) {}

  /** Null while the view is hidden or cannot be measured. */
  measured(fit: Fit | null): void {
    this.fit = fit;
    if (fit && this.placement !== null && fit.placement !== this.placement) this.release();
    this.recall();
    if (this.timer === undefined || !fit) this.tell();
  }

  /** The user turned to this view, or typed in it. */
  claim(placement: Placement): void {
    this.placement = placement;
    this.owner.value = true;
    this.claimed = false;
    this.tell();
  }

  /** Input moves the size by itself, so the host only needs the latest measure. */
  typed(placement: Placement): void {
    if (this.owner.peek()) this.tell();
    else this.claim(placement);
  }

  /** The terminal's size, as the stream reports it. */
  resized(size: Size): void {
    this.actual = keyOf(size);
    const answered = this.unanswered.lastIndexOf(this.actual);
    this.unanswered.splice(0, answered + 1);
    if (answered >= 0) this.remember();
    else if (this.unanswered.length === 0 && this.claimed && !this.remembered()) {
      this.release();
      this.memory.set(null);
    }
    this.recall();
  }

  /** The size may have moved elsewhere while the link was down, so wait to hear of it. */
  reopened(): void {
    if (this.actual !== null) this.release();
    this.actual = this.told = null;
    this.unanswered = [];
    this.claimed = false;
    this.tell();
  }

  dispose(): void {
    clearTimeout(this.timer);
  }

  private release(): void {
    this.owner.value = this.claimed = false;
    this.placement = null;
    this.unanswered = [];
  }

  /** If the size is still the one that this browser tab gave it, no other view has taken it. */
  private recall(): void {
    if (!this.owner.peek() && this.fit && this.remembered(this.fit.placement)) {
      this.claim(this.fit.placement);
    }
  }

  private remembered(placement = this.placement): boolean {
    return this.memory.get() === `${placement} ${this.actual}`;
  }

  private remember(): void {
    this.memory.set(`${this.placement} ${this.actual}`);
  }

  private tell(): void {
    const { fit } = this;
    if (!fit || !this.owner.peek()) {
      if (this.told !== null)
        this.note({ type: "measured", size: null, cell_width: 1, cell_height: 1 });
      this.told = null;
      return;
    }
    const key = keyOf(fit.size);
    if (key === this.told && this.claimed) return;
    const cell = {
      cell_width: Math.round(fit.cell.width),
      cell_height: Math.round(fit.cell.height),
    };
    this.note({ type: "measured", size: fit.size, ...cell });
    if (!this.claimed) this.note({ type: "claim" });
    this.told = key;
    this.claimed = true;
    if (key === this.actual && this.unanswered.length === 0) this.remember();
    else if (key !== this.unanswered.at(-1)) {
      this.unanswered = [...this.unanswered, key].slice(-MAX_UNANSWERED);
    }
    clearTimeout(this.timer);
    this.timer = setTimeout(() => {
      this.timer = undefined;
      this.tell();
    }, RESIZE_EVERY_MS);
  }
}

function keyOf({ cols, rows }: Size): string {
  return `${cols}x${rows}`;
}
