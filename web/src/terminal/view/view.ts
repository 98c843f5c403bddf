/** A terminal's view: wires its stream, surfaces, input and size together. Panes come and go. */
import { batch, computed, effect, signal, untracked } from "@preact/signals";
import { settings, terminal } from "../../link";
import { UNOBSERVED, type Size } from "../../protocol/generated";
import type { Placement, Verdict } from "../ladder/policy";
import { lookOf } from "../look";
import { pageInUse, windowFocused } from "../presence";
import { bindClipboard } from "./clipboard";
import { CopyMode } from "./copyMode";
import { Feed } from "./feed";
import { Frame } from "./frame";
import { History } from "./history";
import { bindKeyboard } from "./keyboard";
import { bindLinks } from "./links";
import { encodePaste } from "./paste";
import { bindPointer } from "./pointer";
import { Stage } from "./stage";
import { Surface } from "./surface";
import { Tether } from "./tether";
import { drawWithWebgl } from "./webgl";

const NOTICE_MS = 4000;
const encoder = new TextEncoder();

export interface Notice {
  text: string;
  tone: "info" | "warn";
}

export class View {
  readonly element = document.createElement("div");
  readonly notice = signal<Notice | null>(null);
  /** Where the link under the pointer leads. */
  readonly hint = signal<string | null>(null);
  /** Goes up each time that the find bar is asked for; 0 while it is closed. */
  readonly finding = signal(0);
  readonly webgl = signal(false);
  /** The page's focus is here, though the window's may not be. */
  readonly holdsFocus = signal(false);
  readonly focused = computed(() => this.holdsFocus.value && windowFocused.value);
  readonly look = computed(() => lookOf(terminal(this.id).value));
  readonly copyMode = new CopyMode(this);
  readonly stage: Stage;
  readonly history: History;
  readonly frame: Frame;
  readonly feed: Feed;
  readonly tether: Tether;
  private readonly rung = signal({ background: false, trim: false, webgl: false });
  private readonly engagements = new Set<string>();
  /** Input that waits for the first snapshot, whose modes decide how a paste is sent. */
  private early: (() => Uint8Array)[] = [];
  private noticeTimer: number | undefined;
  private readonly stops: (() => void)[];

  constructor(
    readonly id: string,
    parent: HTMLElement,
    onOutput: () => void,
  ) {
    this.element.className = "terminal-view";
    parent.append(this.element);
    this.stage = new Stage(terminal(id).peek()?.size ?? UNOBSERVED.size, {
      makeSurface: (size) => this.makeSurface(size),
      engaged: () => this.engagements.size > 0,
      askForHistory: (rows) => this.tether.note({ type: "want_history", rows }),
      swapped: (shift) => {
        this.history.swapped();
        this.copyMode.swapped(shift);
      },
    });
    this.feed = new Feed(this.stage);
    this.tether = new Tether(id, this.feed, {
      opened: () => {
        this.frame.sizing.reopened();
        this.stage.forgetAsked();
        if (this.focused.peek()) this.tether.note({ type: "focus", focused: true });
      },
      closed: (why) => this.early.splice(0).length > 0 && this.refuse(why),
      sized: (size) => this.frame.sizing.resized(size ?? this.surface.size.peek()),
      refused: (message) => this.refuse(message),
      output: onOutput,
    });
    this.history = new History(this.stage, () => this.tether.whyClosed() === null);
    this.frame = new Frame(this);
    // A swap moves the focus out and in again within one task.
    for (const type of ["focusin", "focusout"]) {
      this.element.addEventListener(type, () => queueMicrotask(() => this.checkFocus()));
    }
    this.stops = this.follow();
    this.tether.start();
  }

  get surface(): Surface {
    return this.stage.shown.peek();
  }

  /** Scrolled up, selecting or searching. Reads signals. */
  get reading(): boolean {
    const { scrolledUp, selected } = this.stage.shown.value;
    return scrolledUp.value || selected.value;
  }

  /** Move into a pane, or with null out of the page. */
  place(parent: HTMLElement | null, placement: Placement): void {
    if (parent !== this.element.parentElement) {
      if (parent) parent.append(this.element);
      else this.element.remove();
    }
    this.frame.placement.value = placement;
    this.checkFocus();
  }

  obey({ rung, trim, webgl }: Verdict): void {
    const [now, next] = [this.rung.peek(), { background: rung === "background", trim, webgl }];
    if (JSON.stringify(now) !== JSON.stringify(next)) this.rung.value = next;
  }

  /** False if the browser would not move the focus, as under an open dialog. */
  focus(): boolean {
    this.surface.xterm.focus();
    this.checkFocus();
    return this.surface.xterm.textarea === document.activeElement;
  }

  /** The user turned to this view, so the terminal takes its size. */
  turnTo(): void {
    const placement = this.frame.placement.peek();
    // The resize would clear what a drag is selecting. The pointer's release decides.
    if (placement !== "peek" && !this.engagements.has("pointer"))
      this.frame.sizing.claim(placement);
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

  engage(what: "pointer" | "composing", engaged: boolean): void {
    if (engaged) this.engagements.add(what);
    // Not at once: the rest of this event, or the next syllable, may be on its way to this surface.
    else if (this.engagements.delete(what)) setTimeout(() => this.stage.settle());
  }

  tell(text: string, tone: Notice["tone"] = "info"): void {
    this.notice.value = { text, tone };
    clearTimeout(this.noticeTimer);
    this.noticeTimer = window.setTimeout(() => (this.notice.value = null), NOTICE_MS);
  }

  dispose(): void {
    for (const stop of this.stops) stop();
    clearTimeout(this.noticeTimer);
    this.tether.dispose();
    this.feed.dispose();
    this.frame.dispose();
    this.stage.dispose();
    this.element.remove();
  }

  private makeSurface(size: Size): Surface {
    const surface = untracked(() => new Surface(this.element, size, this.look.value));
    for (const bind of [bindKeyboard, bindPointer, bindClipboard, bindLinks]) bind(this, surface);
    surface.xterm.onData((text) => this.send(() => encoder.encode(text)));
    surface.xterm.onBinary((text) =>
      this.send(() => Uint8Array.from(text, (c) => c.charCodeAt(0))),
    );
    return surface;
  }

  private send(input: () => Uint8Array): void {
    const closed = this.tether.whyClosed();
    if (closed !== null) return this.refuse(closed);
    if (!this.stage.ready.peek()) return void this.early.push(input);
    this.history.typed();
    this.frame.sizing.typed(this.frame.placement.peek());
    this.tether.write(input());
  }

  private refuse(why: string): void {
    this.tell(`Input not sent: ${why}`, "warn");
  }

  private checkFocus(): void {
    const holds = this.element.contains(document.activeElement);
    if (holds && !this.holdsFocus.peek() && pageInUse()) this.turnTo();
    batch(() => {
      this.holdsFocus.value = holds;
      windowFocused.value = document.hasFocus();
    });
  }

  private follow(): (() => void)[] {
    const { shown, ready } = this.stage;
    const ladder = computed(() => settings.value.ladder);
    const drawing = computed(() => this.rung.value.webgl && ready.value && ladder.value.webgl);
    const settle = (): void => queueMicrotask(() => this.stage.settle());
    return [
      ready.subscribe(() => this.early.splice(0).forEach((input) => this.send(input))),
      this.focused.subscribe((focused) => this.tether.note({ type: "focus", focused })),
      computed(() => this.reading).subscribe(settle),
      effect(() => shown.value.setLook(this.look.value)),
      effect(() => {
        const { background, trim } = this.rung.value;
        const { background_batch_seconds, background_history_lines } = ladder.value;
        const surface = shown.value;
        untracked(() => {
          surface.trim(trim ? background_history_lines : null);
          this.feed.batch(background ? background_batch_seconds * 1000 : 0);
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
