/**
 * How shortcuts are written, and which action a key press means. Pure.
 *
 * A chord is one key with its modifiers, such as `Ctrl+Shift+F`. A shortcut is a chord, or `Leader`
 * followed by a chord.
 */
import { latinKey, usKeyAt, type KeyPress } from "../ui/keyNames";

const MODIFIERS = ["Ctrl", "Alt", "Shift", "Meta"];
const NOT_KEYS = /^(Control|Alt|AltGraph|Shift|Meta|CapsLock|Dead|Process|Unidentified)$/;
const SYMBOLS: Record<string, string> = {
  ArrowLeft: "←",
  ArrowRight: "→",
  ArrowUp: "↑",
  ArrowDown: "↓",
  Escape: "Esc",
  PageUp: "PgUp",
  PageDown: "PgDn",
};

/** The chord of a key press, such as `Ctrl+Shift+F` or `?`. Null for a modifier alone. */
export function chordOf(event: KeyPress): string | null {
  const key = event.key === " " ? "Space" : latinKey(event);
  if (NOT_KEYS.test(key)) return null;
  // Shift is left out for symbols, because which of them need it depends on the layout.
  const symbol = /^[^a-z]$/i.test(key);
  const held = [event.ctrlKey, event.altKey, event.shiftKey && !symbol, event.metaKey];
  return [...MODIFIERS.filter((_, i) => held[i]), key.length === 1 ? key.toUpperCase() : key].join(
    "+",
  );
}

/** Every spelling of a press: `Ctrl+{` may also be written `Ctrl+Shift+[`. */
export function chordsOf(event: KeyPress): string[] {
  const chord = chordOf(event);
  if (!chord) return [];
  const place = event.code.startsWith("Key") ? undefined : usKeyAt(event.code);
  if (!event.shiftKey || !place || chord.includes("Shift+")) return [chord];
  return [chord, normalizeShortcut(`Shift+${chord.slice(0, -1)}${place}`)];
}

/** A shortcut as a user wrote it, in the spelling that `chordOf` gives. */
export function normalizeShortcut(shortcut: string): string {
  const [, leader = "", held = "", key = ""] = /^(Leader )?((?:\w+\+)*)(.*)$/.exec(shortcut)!;
  const modifiers = MODIFIERS.filter((name) => held.includes(name));
  return leader + [...modifiers, key.length === 1 ? key.toUpperCase() : key].join("+");
}

/** Each action's shortcut. One that the user chose belongs to the last action it was given to. */
export function resolveBindings(
  actions: readonly { id: string; shortcut?: string }[],
  chosen: Readonly<Record<string, string>>,
): Map<string, string> {
  const owners = new Map(Object.entries(chosen).map(([id, key]) => [normalizeShortcut(key), id]));
  const bound = new Map<string, string>();
  for (const { id, shortcut = "" } of actions) {
    const key = normalizeShortcut(chosen[id] ?? shortcut);
    if (key && (owners.get(key) ?? id) === id) bound.set(id, key);
  }
  return bound;
}

/**
 * The shortcuts that a chord after the leader may mean, most literal first. The user may still be
 * holding the leader's modifier, so the chord is also tried without it.
 */
export function afterLeader(chord: string, leader: string): string[] {
  const held = MODIFIERS.filter((name) => name !== "Shift" && leader.includes(`${name}+`));
  const bare = held.reduce((rest, name) => rest.replace(`${name}+`, ""), chord);
  // Many layouts need Option or AltGr to type such symbols as `[` and `\`.
  const plain = /^(\w+\+)+\W$/.test(bare) ? bare.slice(-1) : bare;
  return [...new Set([chord, bare, plain])].map((key) => `Leader ${key}`);
}

/** What would stop receiving this shortcut if the app took it, or null if nothing is known to. */
export function takenFrom(shortcut: string): "typing" | "programs" | "the browser" | null {
  if (shortcut.startsWith("Leader ")) return null;
  if (/^F\d+$/.test(shortcut)) return "programs";
  if (!/(Ctrl|Alt|Meta)\+/.test(shortcut)) return "typing";
  if (/^(Ctrl|Meta)\+(Shift\+)?([NTWQ]|Tab|PageUp|PageDown)$/.test(shortcut)) return "the browser";
  if (/^(Meta\+[A-Z\d]|Ctrl\+[\d=+-]|Ctrl\+Shift\+[A-Z])$/.test(shortcut)) return "the browser";
  return /^(Ctrl\+([A-Z[\]\\/_^@]|\w\w+)|Alt\+.+)$/.test(shortcut) ? "programs" : null;
}

/** The labels of the keys to press, one after another. */
export function keyLabels(shortcut: string, leader: string): string[] {
  const chords = shortcut.startsWith("Leader ") ? [leader, shortcut.slice(7)] : [shortcut];
  return chords.map((chord) => chord.replace(/\w+$/, (key) => SYMBOLS[key] ?? key));
}

/** Headings in lists of shortcuts. An action goes under the first whose pattern matches its id. */
const TOPICS = [
  ["Go to", /^(palette|focus)\.|^(terminal|tab)\.(next|previous|last|go\d)$|\.focus/],
  ["Terminal", /^terminal\./],
  ["Layout", /^(pane|panel|window|tab|sidebar|canvas)\./],
  ["Text", /^view\./],
  ["App", /^(settings|theme|font|diagnostics)\./],
  ["Work", /^/],
] as const;

export function byTopic<A extends { id: string }>(actions: readonly A[]): [string, A[]][] {
  const topicOf = ({ id }: A) => TOPICS.find(([, pattern]) => pattern.test(id))![0];
  return TOPICS.map(([topic]): [string, A[]] => [
    topic,
    actions.filter((action) => topicOf(action) === topic),
  ]).filter(([, found]) => found.length);
}

/** One label for the keys of a family of actions: `Shift+←→↑↓`, `1–9`, `J K`. */
export function combinedLabel(keys: readonly string[]): string {
  const held = /^(\w+\+)*/.exec(keys[0]!)![0];
  if (!keys.every((key) => key.startsWith(held))) return keys.join(" ");
  const bare = keys.map((key) => key.slice(held.length));
  if (bare.length > 2 && "123456789".startsWith(bare.join(""))) return `${held}1–${bare.length}`;
  return held + bare.join(/^[←→↑↓]+$/.test(bare.join("")) ? "" : " ");
}
