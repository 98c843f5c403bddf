/** A view's geometry: what size fits its pane, and how a terminal too large for it is shown. */
import { computed, effect, signal, untracked } from "@preact/signals";
import type { Placement } from "../ladder/policy";
import { pageInUse } from "../presence";
import { fontLoads, fontSettled } from "./fonts";
import { sizeThatFits, Sizing, type Fit, type Memory, type Pixels } from "./sizing";
import type { View } from "./view";

const SCROLLBAR_PIXELS = 14;
// A view that owns the size is too small only until the host answers; shrinking would flicker.
const SHRINK_AFTER_MS = 500;

export class Frame {
  readonly placement = signal<Placement>("tab");
  /** The pane's room in layout pixels; null while it is hidden. */
  readonly room = signal<Pixels | null>(null);
  /** Below 1 while the terminal is larger than the pane. */
  readonly scale = signal(1);
  readonly sizing: Sizing;
  private readonly stops: (() => void)[];

  constructor(private readonly view: View) {
    this.sizing = new Sizing((note) => view.tether.note(note), memoryOf(view.id));
    let loads = fontLoads.peek();
    let last: Fit | null = null;
    const fit = computed(() => this.measure());
    const needed = computed(() => this.scaleNeeded());
    this.stops = [
      fontLoads.subscribe((now) => {
        if (now !== loads) view.surface.fontLoaded();
        loads = now;
      }),
      fit.subscribe((now) => {
        const changed = JSON.stringify(now) !== JSON.stringify(last);
        // Bringing a tab forward turns to all of its panes; a tile is only turned to by resizing.
        const turnedTo = now?.placement === "tab" || last?.placement === "tile";
        last = now;
        this.sizing.measured(now);
        if (now && changed && turnedTo && pageInUse()) view.turnTo();
      }),
      effect(() => {
        const scale = needed.value;
        const apply = (): void => {
          this.scale.value = scale;
          view.element.style.setProperty("--scale", String(scale));
          view.element.classList.toggle("shrunk", scale < 1);
        };
        if (!this.sizing.owner.value || scale === 1) return untracked(apply);
        const timer = setTimeout(apply, SHRINK_AFTER_MS);
        return () => clearTimeout(timer);
      }),
    ];
  }

  dispose(): void {
    for (const stop of this.stops) stop();
    this.sizing.dispose();
  }

  private measure(): Fit | null {
    const room = this.room.value;
    if (!room || !fontSettled(this.view.look.value)) return null;
    const cell = this.view.stage.shown.value.cell.value;
    const size = sizeThatFits({ width: room.width - SCROLLBAR_PIXELS, height: room.height }, cell);
    return size && { size, cell, placement: this.placement.value };
  }

  private scaleNeeded(): number {
    const room = this.room.value;
    if (!room) return this.scale.peek();
    const { size, cell } = this.view.stage.shown.value;
    const across = room.width / (size.value.cols * cell.value.width + SCROLLBAR_PIXELS);
    const down = room.height / (size.value.rows * cell.value.height);
    const scale = Math.min(across, down);
    return scale > 0.999 ? 1 : scale;
  }
}

function memoryOf(id: string): Memory {
  const key = `moorage.size.${id}`;
  return {
    get: () => sessionStorage.getItem(key),
    set: (value) => (value ? sessionStorage.setItem(key, value) : sessionStorage.removeItem(key)),
  };
}
