/**
 * Runs the ladder: puts views into the panes that are on screen, asks the policy for each view's
 * rung, and applies the answer.
 */
import { batch, effect, signal, untracked, type Signal } from "@preact/signals";
import { collection, loaded, settings, terminal } from "../../link";
import { whyUnreachable } from "../reachability";
import type { Pixels } from "../view/sizing";
import { TerminalView } from "../view/view";
import { decide, type Placement, type ViewState, type Decision } from "./policy";
import { pageShown } from "./visibility";

// No event says when the last of a long paste has been sent, so that is polled.
const SENDING_POLL_SECONDS = 1;
const MAX_TIMER_SECONDS = 86_400;

/** A place on the page where a terminal may show. */
export interface Pane {
  id: string;
  tab: string;
  placement: Placement;
  floating: boolean;
  onScreen: boolean;
  size: Pixels | null;
  /** The element that holds the view. */
  element: HTMLElement;
  slot: Signal<ViewSlot | null>;
}

/**
 * Holds a view and the ladder's record of it. When the view parks, the slot and the record stay.
 */
export interface ViewSlot {
  id: string;
  pane: Pane | null;
  view: Signal<TerminalView | null>;
  decision: Signal<Decision | null>;
  state: ViewState | null;
  receivedWhenHidden: number;
  /**
   * True if it had the focus when it left the page. It takes it back unless something else has it.
   */
  hadFocus: boolean;
  unwatch: () => void;
}

export const panes = new Set<Pane>();
export const slots = new Set<ViewSlot>();
/** Increases after each update of the ladder. */
export const ladderUpdates = signal(0);

const previews = new Map<string, number>();
let due = false;
let timer: number | undefined;

export function addPane(pane: Pane): () => void {
  panes.add(pane);
  updateLadderSoon();
  return () => {
    panes.delete(pane);
    const slot = pane.slot.peek();
    if (slot) detachFromPane(slot);
    updateLadderSoon();
  };
}

/**
 * Keeps a terminal's view from parking while a preview shows it. Returns a function that releases
 * it.
 */
export function holdForPreview(id: string): () => void {
  const add = (count: number): void => {
    const total = (previews.get(id) ?? 0) + count;
    if (total > 0) previews.set(id, total);
    else previews.delete(id);
    updateLadderSoon();
  };
  add(1);
  return () => add(-1);
}

/** The terminal's view, if it has one. Of several, the focused one wins, and then one on screen. */
export function viewOf(id: string): TerminalView | null {
  const rank = ({ state }: ViewSlot): number =>
    Number(state?.focused) * 2 + Number(state?.hiddenSince === null);
  const own = [...slots].filter((slot) => slot.id === id && slot.view.peek());
  return own.sort((a, b) => rank(b) - rank(a))[0]?.view.peek() ?? null;
}

export function updateLadderSoon(): void {
  if (due) return;
  due = true;
  queueMicrotask(() => due && updateLadder());
}

export function updateLadder(): void {
  due = false;
  clearTimeout(timer);
  const now = performance.now() / 1000;
  untracked(() =>
    batch(() => {
      for (const pane of panes) if (isShown(pane)) showViewIn(pane);
      for (const slot of slots) if (isObsolete(slot)) remove(slot);
      const all = [...slots];
      const states = all.map((slot) => (slot.state = stateOf(slot, now)));
      const decisions = decide(states, settings.value.ladder, now);
      const next = all.map((slot, i) => applyDecision(slot, decisions[i]!, now));
      const wait = Math.min(Math.min(...next) - now, MAX_TIMER_SECONDS);
      timer = window.setTimeout(updateLadder, Math.ceil(wait * 1000));
      ladderUpdates.value++;
    }),
  );
}

function isShown(pane: Pane | null): boolean {
  return !!pane && pane.onScreen && pageShown.value && !!terminal(pane.id).value;
}

function showViewIn(pane: Pane): void {
  const slot = pane.slot.value ?? acquireSlot(pane);
  slot.view.value ??= mount(slot, pane);
  const view = slot.view.value;
  view.place(pane.element, pane.placement);
  if (slot.hadFocus && document.activeElement === document.body) view.focus();
  slot.hadFocus = false;
}

/** Gives a pane a free slot of its terminal, or a new one. */
function acquireSlot(pane: Pane): ViewSlot {
  const free = (slot: ViewSlot): boolean => slot.id === pane.id && !isShown(slot.pane);
  const slot = [...slots].find(free) ?? {
    id: pane.id,
    pane,
    view: signal(null),
    decision: signal(null),
    state: null,
    receivedWhenHidden: 0,
    hadFocus: false,
    unwatch: () => {},
  };
  if (slot.pane !== pane) detachFromPane(slot);
  slots.add(slot);
  slot.pane = pane;
  pane.slot.value = slot;
  return slot;
}

function detachFromPane(slot: ViewSlot): void {
  const view = slot.view.peek();
  slot.hadFocus ||= view?.holdsFocus.peek() ?? false;
  if (view) view.geometry.paneSize.value = null;
  view?.place(null, view.geometry.placement.peek());
  if (slot.pane) slot.pane.slot.value = null;
  slot.pane = null;
}

function mount(slot: ViewSlot, pane: Pane): TerminalView {
  const view: TerminalView = new TerminalView(slot.id, pane.element, () => {
    const budget = settings.peek().ladder.hidden_budget_bytes;
    const { hiddenSince = null, hiddenBytes = 0 } = slot.state ?? {};
    const over = view.queue.received - slot.receivedWhenHidden > budget;
    if (hiddenSince !== null && over && hiddenBytes <= budget) updateLadderSoon();
  });
  let known = "";
  slot.unwatch = effect(() => {
    const now = JSON.stringify(signalState(view));
    if (now !== known) updateLadderSoon();
    known = now;
  });
  return view;
}

/** The parts of a view's state that come from signals. */
function signalState(view: TerminalView) {
  const { git, location } = terminal(view.id).value ?? {};
  return {
    worktree: git ? `${location} ${git.worktree}` : null,
    project: git ? `${location} ${git.repo}` : null,
    focused: view.holdsFocus.value,
    starting: !view.surfaces.ready.value,
    unreachable: whyUnreachable(view.id) !== null,
    reading: view.reading,
    alternate: view.surfaces.shown.value.alternate.value,
  };
}

function stateOf(slot: ViewSlot, now: number): ViewState {
  const { id, pane, state: before } = slot;
  const view = slot.view.value;
  if (!view) return before!;
  const hiddenSince = isShown(pane) ? null : (before?.hiddenSince ?? now);
  if (hiddenSince === null || hiddenSince === now) slot.receivedWhenHidden = view.queue.received;
  const { tab, placement } = pane ?? before!;
  return {
    ...signalState(view),
    // Tiles leave the screen one by one, so each counts as a tab.
    tab: placement === "tile" ? `tile ${id}` : tab,
    placement,
    hiddenSince,
    hiddenBytes: view.queue.received - slot.receivedWhenHidden,
    focusedAt: view.holdsFocus.value ? now : (before?.focusedAt ?? 0),
    floating: pane?.floating ?? false,
    previewed: previews.has(id),
    sending: view.stream.sending,
  };
}

/** Applies a decision to a slot, and returns the time at which the slot next needs an update. */
function applyDecision(slot: ViewSlot, decision: Decision, now: number): number {
  const view = slot.view.value;
  if (!view) return Infinity;
  if (JSON.stringify(decision) !== JSON.stringify(slot.decision.value))
    slot.decision.value = decision;
  if (decision.rung === "parked") park(slot);
  else {
    view.geometry.paneSize.value = isShown(slot.pane) ? slot.pane!.size : null;
    view.applyDecision(decision);
  }
  return slot.state?.sending ? now + SENDING_POLL_SECONDS : decision.until;
}

function park(slot: ViewSlot): void {
  const view = slot.view.value;
  slot.hadFocus ||= view?.holdsFocus.value ?? false;
  slot.unwatch();
  slot.unwatch = () => {};
  slot.view.value = null;
  view?.dispose();
}

/** True if the slot's terminal is gone, or if it was a second view and its pane closed. */
function isObsolete(slot: ViewSlot): boolean {
  if (loaded("authored").value && !collection("authored").value.has(slot.id)) return true;
  if (slot.pane || !slot.view.value) return false;
  const isDuplicate = (other: ViewSlot): boolean => other !== slot && other.id === slot.id;
  return !slot.state || [...slots].some(isDuplicate);
}

function remove(slot: ViewSlot): void {
  park(slot);
  detachFromPane(slot);
  slots.delete(slot);
}

for (const changing of [pageShown, settings, collection("authored")]) {
  changing.subscribe(updateLadderSoon);
}
