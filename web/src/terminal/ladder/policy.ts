/**
 * Decides each view's rung on the ladder (see docs/screens.md): the longer a view is hidden, the
 * less it keeps. Pure: the caller reads the clock and acts. Times are in seconds.
 */
import type { LadderSettings } from "../../protocol/generated";

export type Rung = "focused" | "visible" | "background" | "parked";
/** Where a pane is: in a tab, in a tile on the canvas, or in a brief preview that never resizes. */
export type Placement = "tab" | "tile";

/** What the policy knows about one view. */
export interface ViewState {
  tab: string;
  /** Null outside a git repository, where only the tab counts. */
  worktree: string | null;
  project: string | null;
  placement: Placement;
  /** Null while it is on screen. */
  hiddenSince: number | null;
  /** The bytes of output that it has received since it was hidden. */
  hiddenBytes: number;
  focused: boolean;
  focusedAt: number;
  floating: boolean;
  previewed: boolean;
  /** True until its first snapshot is painted. */
  starting: boolean;
  /** True while input is still on its way to the host. */
  sending: boolean;
  unreachable: boolean;
  /** True if the user is scrolled up, or has a selection. */
  reading: boolean;
  /** True on the alternate screen. */
  alternate: boolean;
}

export interface Decision {
  rung: Rung;
  why: string;
  /** Whether to cut its history down to the background limit. */
  trim: boolean;
  webgl: boolean;
  /** The time at which this decision expires, if nothing else changes. */
  until: number;
}

/** How long a hidden view stays in the warm set: the recently seen views, which do not park. */
interface WarmPeriod {
  /** Why it stays warm without a time limit, if it does. */
  exempt?: string;
  /** How long after hiding it stays warm. */
  seconds: number;
  /** The reason to show once that time is over. */
  whyCold: string;
}

/** One decision for each view, in order. Pass parked views too: they count as recently seen. */
export function decide(
  views: readonly ViewState[],
  settings: LadderSettings,
  now: number,
): Decision[] {
  const periodOf = warmSet(views, settings);
  const drawing = new Set(
    views
      .filter((view) => now < backgroundAt(view, settings))
      .sort(byWebglPriority)
      .slice(0, settings.webgl === "off" ? 0 : settings.webgl_contexts),
  );
  return views.map((view) => {
    const { rung, why, until } = chooseRung(view, periodOf(view), settings, now);
    const trim = rung === "background" && !view.reading && !view.alternate;
    return { rung, why, until, trim, webgl: rung !== "parked" && drawing.has(view) };
  });
}

function chooseRung(
  view: ViewState,
  period: WarmPeriod,
  settings: LadderSettings,
  now: number,
): Pick<Decision, "rung" | "why" | "until"> {
  if (view.hiddenSince === null) {
    return view.focused
      ? { rung: "focused", why: "it has the keyboard", until: Infinity }
      : { rung: "visible", why: "it is on screen", until: Infinity };
  }
  const held = whyCannotPark(view, settings);
  const budget = settings.hidden_budget_bytes;
  if (!held && budget > 0 && view.hiddenBytes > budget) {
    return { rung: "parked", why: "it outran its byte budget while hidden", until: Infinity };
  }
  const kept = held ?? period.exempt;
  const parkAt = kept
    ? Infinity
    : view.hiddenSince + Math.max(delay(settings.park_after_seconds), period.seconds);
  if (now >= parkAt) return { rung: "parked", why: period.whyCold, until: Infinity };
  const lowerAt = backgroundAt(view, settings);
  if (now < lowerAt) {
    const why = lowerAt < Infinity ? "it was hidden a moment ago" : "the background timer is off";
    return { rung: "visible", why, until: Math.min(lowerAt, parkAt) };
  }
  const warm = now < view.hiddenSince + period.seconds;
  const waiting = parkAt < Infinity ? "it parks soon" : "the parking timer is off";
  const why = kept ?? (warm ? "it is in the warm set" : waiting);
  return { rung: "background", why, until: parkAt };
}

/** Why a hidden view may not park, whatever the timers and the budget say. */
function whyCannotPark(view: ViewState, settings: LadderSettings): string | undefined {
  if (!settings.parking) return "parking is off";
  if (view.floating) return "it floats";
  if (view.previewed) return "it is shown in a preview";
  if (view.unreachable) return "its host is unreachable";
  if (view.starting) return "it is still starting";
  if (view.sending) return "it is still sending input";
  if (view.reading) return "it is scrolled up or has a selection";
  return undefined;
}

function warmSet(
  views: readonly ViewState[],
  settings: LadderSettings,
): (view: ViewState) => WarmPeriod {
  const tabs = lastSeenFirst(views, (view) => view.tab);
  const worktrees = lastSeenFirst(views, (view) => view.worktree);
  const projects = lastSeenFirst(views, (view) => view.project);
  const anyShown = views.some((view) => view.hiddenSince === null);
  // The tab and the worktree last left do not count towards `warm_tabs` and `warm_worktrees`.
  const uncounted = settings.keep_last_left ? 1 : 0;
  return (view) => {
    const tab = tabs.get(view.tab) ?? -1;
    const worktree = worktrees.get(view.worktree) ?? -1;
    if (settings.keep_last_left && (tab === 0 || worktree === 0)) {
      const exempt = `it is in the ${tab === 0 ? "tab" : "worktree"} that you last left`;
      return { exempt, seconds: Infinity, whyCold: "" };
    }
    if (tab >= settings.warm_tabs + uncounted) {
      return { seconds: 0, whyCold: `it is not among the last ${settings.warm_tabs} tabs` };
    }
    if (worktree >= settings.warm_worktrees + uncounted) {
      return {
        seconds: 0,
        whyCold: `it is not among the last ${settings.warm_worktrees} worktrees`,
      };
    }
    const own =
      view.placement === "tile"
        ? { seconds: delay(settings.warm_tile_seconds), whyCold: "it was off the canvas too long" }
        : { seconds: delay(settings.warm_seconds), whyCold: "it was hidden too long" };
    const away = anyShown && projects.has(view.project) ? settings.warm_project_seconds : 0;
    return delay(away) < own.seconds ? { seconds: away, whyCold: "you left its project" } : own;
  };
}

/** Ranks the groups that have nothing on screen, from 0 for the one last left. */
function lastSeenFirst(
  views: readonly ViewState[],
  groupOf: (view: ViewState) => string | null,
): Map<string | null, number> {
  const seen = new Map<string, number>();
  for (const view of views) {
    const group = groupOf(view);
    if (group === null) continue;
    seen.set(group, Math.max(seen.get(group) ?? -Infinity, view.hiddenSince ?? Infinity));
  }
  const hidden = [...seen].filter(([, at]) => at < Infinity).sort((a, b) => b[1] - a[1]);
  return new Map(hidden.map(([group], rank) => [group, rank]));
}

function byWebglPriority(a: ViewState, b: ViewState): number {
  const shown = (view: ViewState): number => Number(view.hiddenSince === null);
  return shown(b) - shown(a) || Number(b.focused) - Number(a.focused) || b.focusedAt - a.focusedAt;
}

function backgroundAt(view: ViewState, settings: LadderSettings): number {
  return (view.hiddenSince ?? Infinity) + delay(settings.background_after_seconds);
}

/** A setting of 0 or less turns its timer off. */
function delay(seconds: number): number {
  return seconds > 0 ? seconds : Infinity;
}
