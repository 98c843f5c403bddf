/**
 * Runs the ladder: seats views in the panes that are on screen, asks the policy, and obeys it.
 * A seat is what is known of a view, and stays as a few numbers once the view has parked.
 */
import { batch, effect, signal, untracked, type Signal } from "@preact/signals";
import { collection, loaded, settings, terminal } from "../../link";
import { whyUnreachable } from "../reach";
import type { Pixels } from "../view/sizing";
import { View } from "../view/view";
import { decide, type Placement, type Standing, type Verdict } from "./policy";
import { pageShown } from "./visibility";

// Nothing announces that the last of a long paste has gone.
const SENDING_POLL_SECONDS = 1;
const MAX_TIMER_SECONDS = 86_400;

/** A place on the page where a terminal may show. */
export interface Pane {
  id: string;
  tab: string;
  placement: Placement;
  floating: boolean;
  onScreen: boolean;
  room: Pixels | null;
  /** The element that holds the view. */
  slot: HTMLElement;
  seat: Signal<Seat | null>;
}

export interface Seat {
  id: string;
  pane: Pane | null;
  view: Signal<View | null>;
  verdict: Signal<Verdict | null>;
  standing: Standing | null;
  receivedWhenHidden: number;
  /** It had the focus when it left the page, and takes it back unless something else has it. */
  hadFocus: boolean;
  unwatch: () => void;
}

export const panes = new Set<Pane>();
export const seats = new Set<Seat>();
/** Goes up after each review. */
export const reviews = signal(0);

const previews = new Map<string, number>();
let due = false;
let timer: number | undefined;

export function addPane(pane: Pane): () => void {
  panes.add(pane);
  reviewSoon();
  return () => {
    panes.delete(pane);
    const seat = pane.seat.peek();
    if (seat) unseat(seat);
    reviewSoon();
  };
}

/** While a preview shows a terminal, the view that it has does not park. */
export function holdForPreview(id: string): () => void {
  const add = (count: number): void => {
    const total = (previews.get(id) ?? 0) + count;
    if (total > 0) previews.set(id, total);
    else previews.delete(id);
    reviewSoon();
  };
  add(1);
  return () => add(-1);
}

/** The terminal's view, if it has one; of several, the one that the user is at. */
export function viewOf(id: string): View | null {
  const rank = ({ standing }: Seat): number =>
    Number(standing?.focused) * 2 + Number(standing?.hiddenSince === null);
  const own = [...seats].filter((seat) => seat.id === id && seat.view.peek());
  return own.sort((a, b) => rank(b) - rank(a))[0]?.view.peek() ?? null;
}

export function reviewSoon(): void {
  if (due) return;
  due = true;
  queueMicrotask(() => due && review());
}

export function review(): void {
  due = false;
  clearTimeout(timer);
  const now = performance.now() / 1000;
  untracked(() =>
    batch(() => {
      for (const pane of panes) if (isShown(pane)) seatIn(pane);
      for (const seat of seats) if (isSpare(seat)) remove(seat);
      const all = [...seats];
      const standings = all.map((seat) => (seat.standing = standingOf(seat, now)));
      const verdicts = decide(standings, settings.value.ladder, now);
      const next = all.map((seat, i) => obey(seat, verdicts[i]!, now));
      const wait = Math.min(Math.min(...next) - now, MAX_TIMER_SECONDS);
      timer = window.setTimeout(review, Math.ceil(wait * 1000));
      reviews.value++;
    }),
  );
}

function isShown(pane: Pane | null): boolean {
  return !!pane && pane.onScreen && pageShown.value && !!terminal(pane.id).value;
}

function seatIn(pane: Pane): void {
  const seat = pane.seat.value ?? takeSeat(pane);
  seat.view.value ??= mount(seat, pane);
  const view = seat.view.value;
  view.place(pane.slot, pane.placement);
  if (seat.hadFocus && document.activeElement === document.body) view.focus();
  seat.hadFocus = false;
}

/** A peek has a view of its own, so that it can never resize the terminal by being small. */
function takeSeat(pane: Pane): Seat {
  const free = (seat: Seat): boolean =>
    seat.id === pane.id && !isShown(seat.pane) && seat.standing?.placement !== "peek";
  const seat = (pane.placement === "peek" ? undefined : [...seats].find(free)) ?? {
    id: pane.id,
    pane,
    view: signal(null),
    verdict: signal(null),
    standing: null,
    receivedWhenHidden: 0,
    hadFocus: false,
    unwatch: () => {},
  };
  if (seat.pane !== pane) unseat(seat);
  seats.add(seat);
  seat.pane = pane;
  pane.seat.value = seat;
  return seat;
}

function unseat(seat: Seat): void {
  const view = seat.view.peek();
  seat.hadFocus ||= view?.holdsFocus.peek() ?? false;
  if (view) view.frame.room.value = null;
  view?.place(null, view.frame.placement.peek());
  if (seat.pane) seat.pane.seat.value = null;
  seat.pane = null;
}

function mount(seat: Seat, pane: Pane): View {
  const view: View = new View(seat.id, pane.slot, () => {
    const budget = settings.peek().ladder.hidden_budget_bytes;
    const { hiddenSince = null, hiddenBytes = 0 } = seat.standing ?? {};
    const over = view.feed.received - seat.receivedWhenHidden > budget;
    if (hiddenSince !== null && over && hiddenBytes <= budget) reviewSoon();
  });
  let known = "";
  seat.unwatch = effect(() => {
    const now = JSON.stringify(circumstances(view));
    if (now !== known) reviewSoon();
    known = now;
  });
  return view;
}

/** The parts of a standing that are signals. */
function circumstances(view: View) {
  const { git, location } = terminal(view.id).value ?? {};
  return {
    worktree: git ? `${location} ${git.worktree}` : null,
    project: git ? `${location} ${git.repo}` : null,
    focused: view.holdsFocus.value,
    starting: !view.stage.ready.value,
    unreachable: whyUnreachable(view.id) !== null,
    reading: view.reading,
    alternate: view.stage.shown.value.alternate.value,
  };
}

function standingOf(seat: Seat, now: number): Standing {
  const { id, pane, standing: before } = seat;
  const view = seat.view.value;
  if (!view) return before!;
  const hiddenSince = isShown(pane) ? null : (before?.hiddenSince ?? now);
  if (hiddenSince === null || hiddenSince === now) seat.receivedWhenHidden = view.feed.received;
  const { tab, placement } = pane ?? before!;
  const peeks = (other: Seat): boolean => other.id === id && other.pane?.placement === "peek";
  return {
    ...circumstances(view),
    // Tiles leave the screen one by one, so each counts as a tab.
    tab: placement === "tile" ? `tile ${id}` : tab,
    placement,
    hiddenSince,
    hiddenBytes: view.feed.received - seat.receivedWhenHidden,
    focusedAt: view.holdsFocus.value ? now : (before?.focusedAt ?? 0),
    floating: pane?.floating ?? false,
    previewed: previews.has(id) || (hiddenSince !== null && [...seats].some(peeks)),
    sending: view.tether.sending,
  };
}

/** Returns when the seat next needs a review. */
function obey(seat: Seat, verdict: Verdict, now: number): number {
  const view = seat.view.value;
  if (!view) return Infinity;
  if (JSON.stringify(verdict) !== JSON.stringify(seat.verdict.value)) seat.verdict.value = verdict;
  if (verdict.rung === "parked") park(seat);
  else {
    view.frame.room.value = isShown(seat.pane) ? seat.pane!.room : null;
    view.obey(verdict);
  }
  return seat.standing?.sending ? now + SENDING_POLL_SECONDS : verdict.until;
}

function park(seat: Seat): void {
  const view = seat.view.value;
  seat.hadFocus ||= view?.holdsFocus.value ?? false;
  seat.unwatch();
  seat.unwatch = () => {};
  seat.view.value = null;
  view?.dispose();
}

/** Its terminal is gone, or it was a peek or a second view and its pane has closed. */
function isSpare(seat: Seat): boolean {
  if (loaded("authored").value && !collection("authored").value.has(seat.id)) return true;
  if (seat.pane || !seat.view.value) return false;
  const twin = (other: Seat): boolean =>
    other !== seat && other.id === seat.id && other.standing?.placement !== "peek";
  return !seat.standing || seat.standing.placement === "peek" || [...seats].some(twin);
}

function remove(seat: Seat): void {
  park(seat);
  unseat(seat);
  seats.delete(seat);
}

for (const changing of [pageShown, settings, collection("authored")]) {
  changing.subscribe(reviewSoon);
}
