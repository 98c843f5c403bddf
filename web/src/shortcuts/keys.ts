/** Listens for shortcuts before a terminal sees the keys, and leaves every other key alone. */
import { computed, signal } from "@preact/signals";
import { settings } from "../link";
import { attempt } from "../ui";
import { actions, isAvailable, runAction, type Action } from "../workspace/registry";
import { afterLeader, chordsOf, keyLabels, normalizeShortcut, resolveBindings } from "./policy";

const shortcutSettings = computed(() => settings.value.shortcuts);
export const leader = computed(() => normalizeShortcut(shortcutSettings.value.leader));
/** Shortcuts by action id. */
export const bindings = computed(() =>
  resolveBindings(actions.all.value, shortcutSettings.value.keys),
);
/** True between a press of the leader and the next key, which the app will take. */
export const leaderPressed = signal(false);

export function shortcutKeys(actionId: string): string[] {
  const shortcut = bindings.value.get(actionId);
  return shortcut ? keyLabels(shortcut, leader.value) : [];
}

/** An action's shortcut as text for a tooltip or a menu, if it has one. */
export function shortcutText(actionId: string): string | undefined {
  return shortcutKeys(actionId).join(" ") || undefined;
}

function actionFor(shortcut: string): Action | undefined {
  return actions.all.value.find(
    (one) => bindings.value.get(one.id) === shortcut && isAvailable(one),
  );
}

/**
 * Runs the action for a key press. Returns what to do each time the key repeats, or null if the key
 * is not a shortcut and should reach the terminal.
 */
function handlePress(chords: string[]): (() => void) | null {
  const followsLeader = leaderPressed.value;
  const isLeader = chords.includes(leader.value);
  leaderPressed.value = isLeader && !followsLeader;
  if (isLeader) return followsLeader ? null : () => {};
  const candidates = followsLeader
    ? chords.flatMap((chord) => afterLeader(chord, leader.value))
    : chords;
  const action = candidates.map(actionFor).find(Boolean);
  if (action) void attempt(action.run);
  return followsLeader || action ? () => void (action?.repeats && runAction(action.id)) : null;
}

export function listenForShortcuts(): void {
  // The keys that the app took and that are still down. Their repeats and release are taken too,
  // since the program never saw them pressed.
  const held = new Map<string, () => void>();
  const onKeyDown = (event: KeyboardEvent) => {
    if (event.repeat) held.get(event.code)?.();
    else {
      const chords = event.key && !event.isComposing ? chordsOf(event) : [];
      const eligible = chords.length && !document.querySelector("dialog[open], .menu");
      const onRepeat = eligible && handlePress(chords);
      if (onRepeat) held.set(event.code, onRepeat);
      else held.delete(event.code);
    }
    if (!held.has(event.code)) return;
    event.preventDefault();
    event.stopImmediatePropagation();
  };
  addEventListener("keydown", onKeyDown, true);
  addEventListener("keyup", (event) => held.delete(event.code) && event.stopPropagation(), true);
  addEventListener("pointerdown", () => (leaderPressed.value = false), true);
  addEventListener("blur", () => (leaderPressed.value = false));
}
