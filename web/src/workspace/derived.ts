/** What every screen derives from the hub's collections. */
import { computed } from "@preact/signals";
import { collection, loaded, terminals } from "../link";
import type { Terminal } from "../protocol/generated";
import { baseName, shortPath } from "../ui/format";
import { group, placeName } from "./grouping";
import { placeSources } from "./registry";

/** Nothing is drawn before this, or a pane would take a size that is about to change. */
export const ready = computed(() =>
  (["authored", "observed", "settings", "layout", "palettes"] as const)
    .map((name) => loaded(name).value)
    .every(Boolean),
);

const places = computed(() => placeSources.value.flatMap((source) => source()));

export const grouping = computed(() => group(terminals.value, places.value));

/** Every terminal, in the sidebar's order. */
export const ordered = computed(() => grouping.value.groups.flatMap((each) => each.terminals));

/** The ids of the terminals that have an unread notice. */
export const unread = computed(() => {
  const notices = [...collection("notices").value.values()];
  return new Set(notices.filter(({ read }) => !read).map(({ terminal }) => terminal));
});

export function hostName(location: string): string {
  return location === "local" ? "This machine" : location;
}

/** A path on a host, with the home folder there as `~`. */
export function homePath(location: string, path: string): string {
  return shortPath(path, collection("hosts").value.get(location)?.home);
}

/** Such as `shop · fix-cart`, or `build · ~/logs` on another host. */
export function whereIs({ location, git, cwd }: Terminal): string {
  const folder = git
    ? [baseName(git.repo), placeName({ location, ...git })]
    : [cwd && homePath(location, cwd)];
  return [location !== "local" && location, ...folder].filter(Boolean).join(" · ");
}
