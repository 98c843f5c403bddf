/** State that many screens derive from the hub's collections: groups, unread terminals, labels. */
import { computed } from "@preact/signals";
import { collection, loaded, terminals } from "../link";
import type { Terminal } from "../protocol/generated";
import { baseName, shortPath } from "../ui/format";
import { groupTerminals, placeName } from "./grouping";
import { placeSources } from "./registry";

/**
 * True once the collections that decide the layout have arrived. No pane is drawn earlier, because
 * it would give its terminal a size that is about to change.
 */
export const dataLoaded = computed(() =>
  (["authored", "observed", "settings", "layout", "palettes"] as const)
    .map((name) => loaded(name).value)
    .every(Boolean),
);

const places = computed(() => placeSources.value.flatMap((source) => source()));

export const grouping = computed(() => groupTerminals(terminals.value, places.value));

/** Every terminal, in the sidebar's order. */
export const orderedTerminals = computed(() =>
  grouping.value.groups.flatMap((each) => each.terminals),
);

/** The ids of the terminals that have an unread notice. */
export const unreadIds = computed(() => {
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

/** Where a terminal is: `shop · fix-cart` in a repository, `build · ~/logs` on another host. */
export function folderLabel({ location, git, cwd }: Terminal): string {
  const folder = git
    ? [baseName(git.repo), placeName({ location, ...git })]
    : [cwd && homePath(location, cwd)];
  return [location !== "local" && location, ...folder].filter(Boolean).join(" · ");
}
