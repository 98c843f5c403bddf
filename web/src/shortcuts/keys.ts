/** Takes the app's keys before a terminal sees them, and leaves every other key alone. */
import { computed, signal } from "@preact/signals";
import { settings } from "../link";
import { attempt } from "../ui";
import { actions, available, runAction, type Action } from "../workspace/registry";
import { afterLeader, bind, chordsOf, normal, spell } from "./policy";

const chosen = computed(() => settings.value.shortcuts);
export const leader = computed(() => normal(chosen.value.leader));
/** Shortcuts by action id. */
export const bindings = computed(() => bind(actions.all.value, chosen.value.keys));
/** The leader was pressed, and the next key is the app's. */
export const leading = signal(false);

export function shortcutKeys(actionId: string): string[] {
  const shortcut = bindings.value.get(actionId);
  return shortcut ? spell(shortcut, leader.value) : [];
}

/** An action's shortcut as text for a tooltip or a menu, if it has one. */
export function shortcutText(actionId: string): string | undefined {
  return shortcutKeys(actionId).join(" ") || undefined;
}

function actionFor(shortcut: string): Action | undefined {
  return actions.all.value.find((one) => bindings.value.get(one.id) === shortcut && available(one));
}

/** Null if the key is not the app's. Otherwise, what to do each time that it repeats. */
function press(chords: string[]): (() => void) | null {
  const led = leading.value;
  const isLeader = chords.includes(leader.value);
  leading.value = isLeader && !led;
  if (isLeader) return led ? null : () => {};
  const meant = led ? chords.flatMap((chord) => afterLeader(chord, leader.value)) : chords;
  const action = meant.map(actionFor).find(Boolean);
  if (action) void attempt(action.run);
  return led || action ? () => void (action?.repeats && runAction(action.id)) : null;
}

export function listenForShortcuts(): void {
  // A program must get neither the repeats nor the release of a key that it never saw pressed.
  const held = new Map<string, () => void>();
  const onKeyDown = (event: KeyboardEvent) => {
    if (event.repeat) held.get(event.code)?.();
    else {
      const chords = event.key && !event.isComposing ? chordsOf(event) : [];
      const free = chords.length && !document.querySelector("dialog[open], .menu");
      const again = free && press(chords);
      if (again) held.set(event.code, again);
      else held.delete(event.code);
    }
    if (!held.has(event.code)) return;
    event.preventDefault();
    event.stopImmediatePropagation();
  };
  addEventListener("keydown", onKeyDown, true);
  addEventListener("keyup", (event) => held.delete(event.code) && event.stopPropagation(), true);
  addEventListener("pointerdown", () => (leading.value = false), true);
  addEventListener("blur", () => (leading.value = false));
}
