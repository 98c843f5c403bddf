/** Single keys that work while a diff has the focus. */

export interface DiffKey {
  /** As in `KeyboardEvent.key`. */
  key: string;
  /** Keys with the same title share a line in the sheet of keys. */
  title: string;
  /** Whether it goes on while the key is held. */
  repeats?: boolean;
  run: () => unknown;
}

/** The key that an event means, unless it is typing, a shortcut, or a press of a control. */
export function keyFor(event: KeyboardEvent, keys: readonly DiffKey[]): DiffKey | undefined {
  const target = event.target as Element;
  const typing = target.closest("textarea, select, input:not([type=checkbox])");
  const pressing = event.key === "Enter" && target.closest("button, a");
  if (typing || pressing || event.ctrlKey || event.metaKey || event.altKey) return undefined;
  // On a layout without Latin letters, a letter is known by its place on the keyboard.
  const place = /^Key([A-Z])$/.exec(event.code)?.[1];
  const letter = place && (/^[a-z]$/i.test(event.key) ? event.key : place);
  const pressed = letter ? letter[event.shiftKey ? "toUpperCase" : "toLowerCase"]() : event.key;
  return keys.find(({ key }) => key === pressed);
}
