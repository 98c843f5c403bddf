/**
 * Works out what terminal size fits a view's pane, and scales down a terminal that is too large.
 */
import { computed, effect, signal, untracked } from "@preact/signals";
import type { Placement } from "../ladder/policy";
import { pageInUse } from "../presence";
import { fontLoads, fontLoadEnded } from "./fonts";
import { sizeThatFits, Sizing, type Fit, type SizeStore, type Pixels } from "./sizing";
import type { TerminalView } from "./view";

const SCROLLBAR_PIXELS = 14;
// A view that owns the size is too small only until the host resizes the terminal. It waits this
// long before scaling down, or it would flicker.
const SHRINK_AFTER_MS = 500;

export class ViewGeometry {
  readonly placement = signal<Placement>("tab");
  /** The pane's size in layout pixels, or null while it is hidden. */
  readonly paneSize = signal<Pixels | null>(null);
  /** The CSS scale, which is below 1 while the terminal is larger than the pane. */
  readonly scale = signal(1);
  readonly sizing: Sizing;
  private readonly stops: (() => void)[];

  constructor(private readonly view: TerminalView) {
    this.sizing = new Sizing((note) => view.stream.note(note), sizeStoreOf(view.id));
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
        // Showing a tab claims the size for all of its panes. A tile claims it only when resized.
        const claims = now?.placement === "tab" || last?.placement === "tile";
        last = now;
        this.sizing.measured(now);
        if (now && changed && claims && pageInUse()) view.claimSize();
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
    const paneSize = this.paneSize.value;
    if (!paneSize || !fontLoadEnded(this.view.appearance.value)) return null;
    const cell = this.view.surfaces.shown.value.cell.value;
    const size = sizeThatFits(
      { width: paneSize.width - SCROLLBAR_PIXELS, height: paneSize.height },
      cell,
    );
    return size && { size, cell, placement: this.placement.value };
  }

  private scaleNeeded(): number {
    const paneSize = this.paneSize.value;
    if (!paneSize) return this.scale.peek();
    const { size, cell } = this.view.surfaces.shown.value;
    const across = paneSize.width / (size.value.cols * cell.value.width + SCROLLBAR_PIXELS);
    const down = paneSize.height / (size.value.rows * cell.value.height);
    const scale = Math.min(across, down);
    return scale > 0.999 ? 1 : scale;
  }
}

function sizeStoreOf(id: string): SizeStore {
  const key = `moorage.size.${id}`;
  return {
    get: () => sessionStorage.getItem(key),
    set: (value) => (value ? sessionStorage.setItem(key, value) : sessionStorage.removeItem(key)),
  };
}
