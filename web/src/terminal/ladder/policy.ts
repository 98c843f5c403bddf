/** Puts each view on a rung. Pure: the caller reads the clock and acts. Times are in seconds. */
import type { LadderSettings } from "../../protocol/generated";

export type Rung = "focused" | "visible" | "background" | "parked";
export type Placement = "tab" | "tile" | "peek";

/** What the policy knows about one view. */
export interface Standing {
  tab: string;
  /** Null outside a git repository, where only the tab counts. */
  worktree: string | null;
  project: string | null;
  placement: Placement;
  /** Null while it is on screen. */
  hiddenSince: number | null;
  /** Output that it was sent since then. */
  hiddenBytes: number;
  focused: boolean;
  focusedAt: number;
  floating: boolean;
  previewed: boolean;
  /** It has not been measured and painted yet. */
  starting: boolean;
  /** Input is still on its way to the host. */
  sending: boolean;
  unreachable: boolean;
  /** The user is scrolled up, or has a selection. */
  reading: boolean;
  alternate: boolean;
}

export interface Verdict {
  rung: Rung;
  why: string;
  trim: boolean;
  webgl: boolean;
  /** When the passing of time alone will change this. */
  until: number;
}

interface Warmth {
  /** Why no timer applies, if none does. */
  exempt?: string;
  /** How long after hiding it stays warm. */
  seconds: number;
  /** Why it is cold after that. */
  cold: string;
}

/** One verdict for each view, in order. Views that are parked already still count as seen. */
export function decide(
  views: readonly Standing[],
  settings: LadderSettings,
  now: number,
): Verdict[] {
  const warmthOf = warmSet(views, settings);
  const drawing = new Set(
    views
      .filter((view) => now < backgroundAt(view, settings))
      .sort(byClaimToWebgl)
      .slice(0, settings.webgl === "off" ? 0 : settings.webgl_contexts),
  );
  return views.map((view) => {
    const { rung, why, until } = place(view, warmthOf(view), settings, now);
    const trim = rung === "background" && !view.reading && !view.alternate;
    return { rung, why, until, trim, webgl: rung !== "parked" && drawing.has(view) };
  });
}

function place(
  view: Standing,
  warmth: Warmth,
  settings: LadderSettings,
  now: number,
): Pick<Verdict, "rung" | "why" | "until"> {
  if (view.hiddenSince === null) {
    return view.focused
      ? { rung: "focused", why: "it has the keyboard", until: Infinity }
      : { rung: "visible", why: "it is on screen", until: Infinity };
  }
  const held = heldBy(view, settings);
  const budget = settings.hidden_budget_bytes;
  if (!held && budget > 0 && view.hiddenBytes > budget) {
    return { rung: "parked", why: "it outran its byte budget while hidden", until: Infinity };
  }
  const kept = held ?? warmth.exempt;
  const parkAt = kept
    ? Infinity
    : view.hiddenSince + Math.max(delay(settings.park_after_seconds), warmth.seconds);
  if (now >= parkAt) return { rung: "parked", why: warmth.cold, until: Infinity };
  const lowerAt = backgroundAt(view, settings);
  if (now < lowerAt) {
    const why = lowerAt < Infinity ? "it was hidden a moment ago" : "the background timer is off";
    return { rung: "visible", why, until: Math.min(lowerAt, parkAt) };
  }
  const warm = now < view.hiddenSince + warmth.seconds;
  const waiting = parkAt < Infinity ? "it parks soon" : "the parking timer is off";
  const why = kept ?? (warm ? "it is in the warm set" : waiting);
  return { rung: "background", why, until: parkAt };
}

/** Why a hidden view may not park, whatever the timers and the budget say. */
function heldBy(view: Standing, settings: LadderSettings): string | undefined {
  if (!settings.parking) return "parking is off";
  if (view.floating) return "it floats";
  if (view.previewed || view.placement === "peek") return "it is shown in a preview";
  if (view.unreachable) return "its host is unreachable";
  if (view.starting) return "it is still starting";
  if (view.sending) return "it is still sending input";
  if (view.reading) return "it is scrolled up or has a selection";
  return undefined;
}

function warmSet(views: readonly Standing[], settings: LadderSettings): (view: Standing) => Warmth {
  const tabs = lastSeenFirst(views, (view) => view.tab);
  const worktrees = lastSeenFirst(views, (view) => view.worktree);
  const projects = lastSeenFirst(views, (view) => view.project);
  const anyShown = views.some((view) => view.hiddenSince === null);
  // What was last left takes none of the counted places.
  const spare = settings.keep_last_left ? 1 : 0;
  return (view) => {
    const tab = tabs.get(view.tab) ?? -1;
    const worktree = worktrees.get(view.worktree) ?? -1;
    if (settings.keep_last_left && (tab === 0 || worktree === 0)) {
      const exempt = `it is in the ${tab === 0 ? "tab" : "worktree"} that you last left`;
      return { exempt, seconds: Infinity, cold: "" };
    }
    if (tab >= settings.warm_tabs + spare) {
      return { seconds: 0, cold: `it is not among the last ${settings.warm_tabs} tabs` };
    }
    if (worktree >= settings.warm_worktrees + spare) {
      return { seconds: 0, cold: `it is not among the last ${settings.warm_worktrees} worktrees` };
    }
    const own =
      view.placement === "tile"
        ? { seconds: delay(settings.warm_tile_seconds), cold: "it was off the canvas too long" }
        : { seconds: delay(settings.warm_seconds), cold: "it was hidden too long" };
    const away = anyShown && projects.has(view.project) ? settings.warm_project_seconds : 0;
    return delay(away) < own.seconds ? { seconds: away, cold: "you left its project" } : own;
  };
}

/** Ranks the groups that have nothing on screen, from 0 for the one last left. */
function lastSeenFirst(
  views: readonly Standing[],
  groupOf: (view: Standing) => string | null,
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

function byClaimToWebgl(a: Standing, b: Standing): number {
  const shown = (view: Standing): number => Number(view.hiddenSince === null);
  return shown(b) - shown(a) || Number(b.focused) - Number(a.focused) || b.focusedAt - a.focusedAt;
}

function backgroundAt(view: Standing, settings: LadderSettings): number {
  return (view.hiddenSince ?? Infinity) + delay(settings.background_after_seconds);
}

function delay(seconds: number): number {
  return seconds > 0 ? seconds : Infinity;
}
