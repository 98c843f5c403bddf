/**
 * A terminal's view: wires its stream, surfaces, input and size together. It can outlive a pane.
 */
import { batch, computed, effect, signal, untracked } from "@preact/signals";
import { settings, terminal } from "../../link";
import { UNOBSERVED, type Size } from "../../protocol/generated";
import type { Placement, Decision } from "../ladder/policy";
import { appearanceOf } from "../appearance";
import { pageInUse, windowFocused } from "../presence";
import { bindClipboard } from "./clipboard";
import { CopyMode } from "./copyMode";
import { OutputQueue } from "./outputQueue";
import { ViewGeometry } from "./geometry";
import { History } from "./history";
import { bindKeyboard } from "./keyboard";
import { LineGuard } from "./lineGuard";
import { bindLinks } from "./links";
import { encodePaste } from "./paste";
import { bindPointer } from "./pointer";
import { SurfaceSwapper } from "./surfaceSwapper";
import { Surface } from "./surface";
import { ViewStream } from "./stream";
import { drawWithWebgl } from "./webgl";

const NOTICE_MS = 4000;
const BROKEN_LINE = "Part of this line was lost. Check it, and press Enter again.";
const encoder = new TextEncoder();
const decoder = new TextDecoder();

export interface ViewNotice {
  text: string;
  tone: "info" | "warn";
}

export class TerminalView {
  readonly element = document.createElement("div");
  readonly notice = signal<ViewNotice | null>(null);
  /** Where the link under the pointer leads. */
  readonly linkHint = signal<string | null>(null);
  /** Increases each time that the find bar is asked for. It is 0 while the bar is closed. */
  readonly findRequests = signal(0);
  readonly webgl = signal(false);
  /** True if the page's focused element is in this view, even while the window has no focus. */
  readonly holdsFocus = signal(false);
  readonly focused = computed(() => this.holdsFocus.value && windowFocused.value);
  readonly appearance = computed(() => appearanceOf(terminal(this.id).value));
  readonly copyMode = new CopyMode(this);
  readonly surfaces: SurfaceSwapper;
  readonly history: History;
  readonly geometry: ViewGeometry;
  readonly queue: OutputQueue;
  readonly stream: ViewStream;
  private readonly rung = signal({ background: false, trim: false, webgl: false });
  private readonly interactions = new Set<string>();
  /** Input that waits for the first snapshot, whose modes decide how a paste is sent. */
  private earlyInput: (() => Uint8Array)[] = [];
  private readonly line = new LineGuard();
  private noticeTimer: number | undefined;
  private readonly stops: (() => void)[];

  constructor(
    readonly id: string,
    parent: HTMLElement,
    onOutput: () => void,
  ) {
    this.element.className = "terminal-view";
    parent.append(this.element);
    this.surfaces = new SurfaceSwapper(terminal(id).peek()?.size ?? UNOBSERVED.size, {
      makeSurface: (size) => this.makeSurface(size),
      interacting: () => this.interactions.size > 0,
      maxHistoryRows: () => settings.peek().ladder.view_history_lines,
      askForHistory: (rows, around) => this.stream.note({ type: "want_history", rows, around }),
      swapped: (shift) => {
        this.history.swapped();
        this.copyMode.swapped(shift);
      },
    });
    this.queue = new OutputQueue(this.surfaces);
    this.stream = new ViewStream(id, this.queue, {
      opened: () => {
        this.geometry.sizing.reopened();
        this.surfaces.repeatHistoryRequest();
        if (this.focused.peek()) this.stream.note({ type: "focus", focused: true });
      },
      closed: (why) => this.earlyInput.splice(0).length > 0 && this.lose(why),
      sized: (size) => this.geometry.sizing.resized(size ?? this.surface.size.peek()),
      refused: (message) => this.refuse(message),
      lost: (message) => this.lose(message),
      output: onOutput,
    });
    this.history = new History(this.surfaces, {
      reachable: () => this.stream.whyClosed() === null,
      selecting: () => this.copyMode.selecting,
      showNotice: (text) => this.showNotice(text),
    });
    this.geometry = new ViewGeometry(this);
    // Check in a microtask, because a swap of surfaces moves the focus out and straight back in.
    for (const type of ["focusin", "focusout"]) {
      this.element.addEventListener(type, () => queueMicrotask(() => this.checkFocus()));
    }
    this.stops = this.startEffects();
    this.stream.start();
  }

  get surface(): Surface {
    return this.surfaces.shown.peek();
  }

  /** True if the user is scrolled up or has a selection, as a search also makes. Reads signals. */
  get reading(): boolean {
    const { scrolledUp, selected } = this.surfaces.shown.value;
    return scrolledUp.value || selected.value;
  }

  /** Moves the view into a pane's element, or with null out of the page. */
  place(parent: HTMLElement | null, placement: Placement): void {
    if (parent !== this.element.parentElement) {
      if (parent) parent.append(this.element);
      else this.element.remove();
    }
    this.geometry.placement.value = placement;
    this.checkFocus();
  }

  applyDecision({ rung, trim, webgl }: Decision): void {
    const [now, next] = [this.rung.peek(), { background: rung === "background", trim, webgl }];
    if (JSON.stringify(now) !== JSON.stringify(next)) this.rung.value = next;
  }

  /** Focuses the view. Returns false if the browser refused, as it does under an open dialog. */
  focus(): boolean {
    this.surface.xterm.focus();
    this.checkFocus();
    return this.surface.xterm.textarea === document.activeElement;
  }

  /** Makes the terminal take this view's size. */
  claimSize(): void {
    // A resize would clear what a drag is selecting, so the claim waits for the pointer's release.
    if (!this.interactions.has("pointer"))
      this.geometry.sizing.claim(this.geometry.placement.peek());
  }

  type(text: string): void {
    this.copyMode.leave();
    this.surface.xterm.input(text);
  }

  paste(text: string): void {
    this.copyMode.leave();
    this.surface.xterm.clearSelection();
    this.history.scroll("bottom");
    this.send(() => encoder.encode(encodePaste(text, this.surface.xterm.modes.bracketedPasteMode)));
  }

  /** Notes the start or end of a drag or a composition. Surfaces are not swapped during one. */
  setInteracting(what: "pointer" | "composing", interacting: boolean): void {
    if (interacting) this.interactions.add(what);
    // Swap later: the rest of this event, or the next syllable, may still be due on this surface.
    else if (this.interactions.delete(what)) setTimeout(() => this.surfaces.update());
  }

  showNotice(text: string, tone: ViewNotice["tone"] = "info"): void {
    this.notice.value = { text, tone };
    clearTimeout(this.noticeTimer);
    this.noticeTimer = undefined;
    this.expireNotice();
  }

  dispose(): void {
    for (const stop of this.stops) stop();
    clearTimeout(this.noticeTimer);
    this.stream.dispose();
    this.queue.dispose();
    this.geometry.dispose();
    this.surfaces.dispose();
    this.element.remove();
  }

  private makeSurface(size: Size): Surface {
    const maxRows = settings.peek().ladder.view_history_lines;
    const surface = untracked(
      () => new Surface(this.element, size, this.appearance.value, maxRows),
    );
    for (const bind of [bindKeyboard, bindPointer, bindClipboard, bindLinks]) bind(this, surface);
    surface.xterm.onData((text) => this.send(() => encoder.encode(text)));
    surface.xterm.onBinary((text) =>
      this.send(() => Uint8Array.from(text, (c) => c.charCodeAt(0))),
    );
    return surface;
  }

  private send(input: () => Uint8Array): void {
    const closed = this.stream.whyClosed();
    if (closed === null && !this.surfaces.ready.peek()) return void this.earlyInput.push(input);
    const bytes = input();
    const allowed = this.line.allows(decoder.decode(bytes));
    if (closed !== null) return this.lose(closed);
    if (!allowed) return this.showNotice(BROKEN_LINE, "warn");
    this.expireNotice();
    this.history.typed();
    this.geometry.sizing.typed(this.geometry.placement.peek());
    this.stream.write(bytes);
  }

  private refuse(why: string): void {
    this.showNotice(`Input not sent: ${why}`, "warn");
  }

  /** Reports lost input. The user may have walked away, so the notice waits for the next key. */
  private lose(why: string): void {
    this.line.lost();
    this.refuse(why);
    clearTimeout(this.noticeTimer);
    this.noticeTimer = undefined;
  }

  private expireNotice(): void {
    if (!this.notice.peek()) return;
    this.noticeTimer ??= window.setTimeout(() => (this.notice.value = null), NOTICE_MS);
  }

  private checkFocus(): void {
    const holds = this.element.contains(document.activeElement);
    if (holds && !this.holdsFocus.peek() && pageInUse()) this.claimSize();
    batch(() => {
      this.holdsFocus.value = holds;
      windowFocused.value = document.hasFocus();
    });
  }

  private startEffects(): (() => void)[] {
    const { shown, ready } = this.surfaces;
    const ladder = computed(() => settings.value.ladder);
    const drawing = computed(() => this.rung.value.webgl && ready.value && ladder.value.webgl);
    const update = (): void => queueMicrotask(() => this.surfaces.update());
    return [
      ready.subscribe(() => this.earlyInput.splice(0).forEach((input) => this.send(input))),
      this.focused.subscribe((focused) => this.stream.note({ type: "focus", focused })),
      computed(() => this.reading).subscribe(update),
      effect(() => shown.value.setAppearance(this.appearance.value)),
      effect(() => {
        const { background, trim } = this.rung.value;
        const { background_batch_seconds, background_history_lines } = ladder.value;
        const surface = shown.value;
        untracked(() => {
          surface.trim(trim ? background_history_lines : null);
          this.queue.batch(background ? background_batch_seconds * 1000 : 0);
        });
      }),
      effect(() => {
        if (!drawing.value) return;
        const report = (on: boolean): void => void (this.webgl.value = on);
        return drawWithWebgl(shown.value, drawing.value === "auto", report);
      }),
    ];
  }
}
