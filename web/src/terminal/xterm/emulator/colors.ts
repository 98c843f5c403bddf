/**
 * Keeps the colours that a program has set with OSC sequences. Left to itself, xterm.js would
 * answer colour queries, repaint for each change, and lose the colours when the theme changes or if
 * the terminal is not yet open.
 */

import type { ColorRequest, Core, Disposable } from "../internals";

const [SET, RESTORE] = [1, 2];
const PALETTE_SIZE = 256;

export class ColorOverrides {
  /** RGB values by xterm.js's colour index: the palette, then foreground, background and cursor. */
  readonly changed = new Map<number, number[]>();
  private readonly unpublished = new Set<number>();
  private readonly fire: (requests: ColorRequest[]) => void;
  private readonly listeners: (Disposable | undefined)[];

  constructor(core: Core) {
    const emitter = core._inputHandler._onColor;
    this.fire = emitter.fire.bind(emitter);
    emitter.fire = (requests) => requests.forEach((request) => this.take(request));
    const again = () => {
      for (const slot of this.changed.keys()) this.unpublished.add(slot);
      this.publish();
    };
    this.listeners = [
      core.onWillOpen?.(again),
      // The microtask runs after xterm.js's own listener, which resets the colours. That one is
      // added later than this one, when the terminal opens.
      core.optionsService.onSpecificOptionChange("theme", () => queueMicrotask(again)),
    ];
  }

  /** Passes to xterm.js the changes made since the last call. */
  publish(): void {
    if (this.unpublished.size === 0) return;
    const requests = [...this.unpublished].map((index) => {
      const color = this.changed.get(index);
      return { type: color ? SET : RESTORE, index, color };
    });
    this.unpublished.clear();
    this.fire(requests);
  }

  dispose(): void {
    for (const listener of this.listeners) listener?.dispose();
  }

  private take({ type, index, color }: ColorRequest): void {
    if (type === SET) {
      this.changed.set(index!, color!);
      this.unpublished.add(index!);
    } else if (type === RESTORE) {
      for (const slot of index === undefined ? this.changed.keys() : [index]) {
        if (index === undefined && slot >= PALETTE_SIZE) continue;
        if (this.changed.delete(slot)) this.unpublished.add(slot);
      }
    }
  }
}
