/** What a program is sent for the chords that xterm.js gets wrong on some keyboards. Pure. */
import { latinKey, usKeyCode, type KeyPress } from "../../ui/keyNames";

/**
 * Line editing on a Mac, as the keys that shells and agents bind by default. Programs that use the
 * kitty protocol get the same bytes, because few of them bind a chord with Command.
 */
export const MAC_LINE_EDITING: Record<string, string> = {
  "alt+arrowleft": "\x1bb",
  "alt+arrowright": "\x1bf",
  "alt+backspace": "\x1b\x7f",
  "alt+delete": "\x1bd",
  "meta+arrowleft": "\x01",
  "meta+arrowright": "\x05",
  "meta+backspace": "\x15",
  "meta+delete": "\x0b",
};

/**
 * The same chord on a Latin layout, or null if the press needs no change. The kitty protocol can
 * report the Latin key as an alternate, but only with one flag, and many programs ignore it.
 */
export function latinChord(press: KeyPress, altIsModifier: boolean): Required<KeyPress> | null {
  const { code, ctrlKey, altKey, shiftKey, metaKey } = press;
  if (!ctrlKey && !(altKey && altIsModifier)) return null;
  // An input method has used this key. On Windows, Ctrl+Alt types accented letters and symbols.
  if (press.key === "Process") return null;
  if (ctrlKey && altKey && !/^(?!\p{sc=Latin}|µ)\p{L}$/u.test(press.key)) return null;
  // A Latin layout's own letters, such as ü, can be bound by a program as they are.
  if (/\p{sc=Latin}/u.test(press.key) && !code.startsWith("Key")) return null;
  const key = latinKey(press);
  if (key === press.key) return null;
  return { key, code, keyCode: usKeyCode(key), ctrlKey, altKey, shiftKey, metaKey };
}
