/** Takes the app's keys before a terminal sees them, and leaves every other key alone. */
import { computed, signal } from "@preact/signals";
import { actions, type Action } from "../app/registry";
import { settings } from "../link";
import { attempt } from "../ui";
import { afterLeader, bind, chordOf, normal, spell } from "./policy";

const chosen = computed(() => settings.value.shortcuts);
export const leader = computed(() => normal(chosen.value.leader));
/** Shortcuts by action id. */
export const bindings = computed(() => bind(actions.all.value, chosen.value.keys));
/** The leader was pressed, and the next key is the app's. */
export const leading = signal(false);

export const available = (action: Action): boolean => action.when?.() ?? true;

export function shortcutKeys(actionId: string): string[] {
  const shortcut = bindings.value.get(actionId);
  return shortcut ? spell(shortcut, leader.value) : [];
}

/** An action's shortcut as text for a tooltip or a menu, if it has one. */
export function shortcutText(actionId: string): string | undefined {
  return shortcutKeys(actionId).join(" ") || undefined;
}

export function runAction(id: string): void {
  const action = actions.get(id);
  if (action && available(action)) void attempt(action.run);
}

function actionFor(shortcut: string): Action | undefined {
  return actions.all.value.find((one) => bindings.value.get(one.id) === shortcut && available(one));
}

/** True if the key was the app's. */
function press(chord: string, repeat: boolean): boolean {
  if (chord === leader.value) {
    if (!repeat) leading.value = !leading.value;
    return leading.value;
  }
  const led = leading.value;
  leading.value = false;
  const action = (led ? afterLeader(chord, leader.value) : [chord]).map(actionFor).find(Boolean);
  if (action) void attempt(action.run);
  return led || !!action;
}

export function listenForShortcuts(): void {
  // A program that asked for key releases must not get that of a key which it never saw pressed.
  const taken = new Set<string>();
  const onKeyDown = (event: KeyboardEvent) => {
    const chord = event.key && !event.isComposing && chordOf(event);
    taken.delete(event.code);
    if (!chord || document.querySelector("dialog[open], .menu") || !press(chord, event.repeat))
      return;
    taken.add(event.code);
    event.preventDefault();
    event.stopPropagation();
  };
  addEventListener("keydown", onKeyDown, true);
  addEventListener("keyup", (event) => taken.delete(event.code) && event.stopPropagation(), true);
  addEventListener("pointerdown", () => (leading.value = false), true);
  addEventListener("blur", () => (leading.value = false));
}
