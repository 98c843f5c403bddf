/** Reports to the hub what this page shows and whether the user is at it, and receives notices. */
import { computed, effect, signal } from "@preact/signals";
import { connection, settings, stream } from "../../link";
import type { Notice } from "../../protocol/generated";
import { visibleTerminals, windowFocused } from "../../terminal";
import { activeTerminal } from "../../workspace/navigation";
import { shownConversation } from "../conversation";

/** Input is reported at most this often. */
const INPUT_STEP_MS = 1000;

const lastInput = signal(-Infinity);
/** To read an agent's conversation is to look at its terminal. */
const shownIds = computed(() => {
  const read = shownConversation.value;
  return [...new Set([...visibleTerminals.value, ...(read ? [read] : [])])];
});
/** The visible ids as one string, so that the signal fires only when the set changes. */
const visible = computed(() => shownIds.value.toSorted().join());
const lookingAt = computed(() => {
  const id = activeTerminal.value?.id;
  return id && shownIds.value.includes(id) ? id : null;
});

export function reportPresence(tell: (notice: Notice) => void): void {
  const noteInput = () => {
    const now = performance.now();
    if (now - lastInput.peek() >= INPUT_STEP_MS) lastInput.value = now;
  };
  for (const type of ["keydown", "pointerdown", "wheel", "input"]) {
    addEventListener(type, noteInput, { capture: true, passive: true });
  }

  effect(() => {
    if (connection.value !== "online") return;
    const open = stream("notices.attend", {}, { item: tell });
    const stop = effect(() => {
      const away = (performance.now() - lastInput.value) / 1000;
      const left = Math.max(0, settings.value.attention.presence_seconds - away);
      open.note({
        visible: visible.value.split(",").filter(Boolean),
        looking_at: lookingAt.value,
        seconds: windowFocused.value ? left : 0,
      });
    });
    return () => (stop(), open.cancel());
  });
}
