/** Listens for shortcuts before a terminal sees the keys, and leaves every other key alone. */
import { computed, effect, signal } from "@preact/signals";
import { settings } from "../link";
import { attempt } from "../ui";
import { IME_KEY_CODE, isAltGrText } from "../ui/keyNames";
import { actions, isAvailable, runAction, type Action } from "../workspace/registry";
import { afterLeader, chordsOf, keyLabels, normalizeShortcut, resolveBindings } from "./policy";

const shortcutSettings = computed(() => settings.value.shortcuts);
export const leader = computed(() => normalizeShortcut(shortcutSettings.value.leader));
/** Shortcuts by action id. */
export const bindings = computed(() =>
  resolveBindings(actions.all.value, shortcutSettings.value.keys),
);
/** The other leader, or "" if there is none or the user has given its key to an action. */
export const secondLeader = computed(() => {
  const chord = normalizeShortcut(shortcutSettings.value.second_leader);
  return chord === leader.value || [...bindings.value.values()].includes(chord) ? "" : chord;
});
/** The leader that was pressed last. */
export const usedLeader = signal("");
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
  const leaders = followsLeader ? [usedLeader.value] : [leader.value, secondLeader.value];
  const pressedLeader = leaders.find((chord) => chords.includes(chord));
  const isLeader = pressedLeader !== undefined;
  if (isLeader) usedLeader.value = pressedLeader;
  leaderPressed.value = isLeader && !followsLeader;
  if (isLeader) return followsLeader ? null : () => {};
  const candidates = followsLeader
    ? chords.flatMap((chord) => afterLeader(chord, usedLeader.value))
    : chords;
  const action = candidates.map(actionFor).find(Boolean);
  if (action) void attempt(action.run);
  return followsLeader || action ? () => void (action?.repeats && runAction(action.id)) : null;
}

/** An input method would compose the key after the leader. A read-only field turns it off. */
function pauseInputMethod(): (() => void) | undefined {
  const field = document.activeElement;
  if (!leaderPressed.value || !(field instanceof HTMLTextAreaElement) || field.readOnly) return;
  field.readOnly = true;
  return () => (field.readOnly = false);
}

/**
 * True for a key that an input method uses in one of the app's fields, such as the Enter that
 * confirms a word. Safari sends that Enter after the composition has ended.
 */
function belongsToInputMethod(event: KeyboardEvent): boolean {
  const composing = event.isComposing || (event.key === "Enter" && event.keyCode === IME_KEY_CODE);
  return composing && !(event.target instanceof Element && event.target.closest(".xterm"));
}

export function listenForShortcuts(): void {
  effect(pauseInputMethod);
  // The keys that the app took and that are still down. Their repeats and release are taken too,
  // since the program never saw them pressed.
  const held = new Map<string, () => void>();
  const onKeyDown = (event: KeyboardEvent) => {
    if (belongsToInputMethod(event)) return event.stopImmediatePropagation();
    if (event.repeat) held.get(event.code)?.();
    else {
      const typing = event.isComposing || (isAltGrText(event) && !leaderPressed.value);
      const chords = event.key && !typing ? chordsOf(event) : [];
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
