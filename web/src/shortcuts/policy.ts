/** How keys are spelled, and which action a key means. Pure. */

export interface Key {
  key: string;
  code: string;
  ctrlKey: boolean;
  altKey: boolean;
  shiftKey: boolean;
  metaKey: boolean;
}

const MODIFIERS = ["Ctrl", "Alt", "Shift", "Meta"];
const NOT_KEYS = /^(Control|Alt|AltGraph|Shift|Meta|CapsLock|Process|Unidentified)$/;
const PUNCTUATION: Record<string, string> = {
  Semicolon: ";",
  Quote: "'",
  Backquote: "`",
  BracketLeft: "[",
  BracketRight: "]",
  Backslash: "\\",
  Comma: ",",
  Period: ".",
  Slash: "/",
  Minus: "-",
  Equal: "=",
};
const SYMBOLS: Record<string, string> = {
  ArrowLeft: "←",
  ArrowRight: "→",
  ArrowUp: "↑",
  ArrowDown: "↓",
  Escape: "Esc",
};

/** Such as `Ctrl+Shift+F` or `?`. Null for a modifier alone. */
export function chordOf(event: Key): string | null {
  if (NOT_KEYS.test(event.key)) return null;
  let key = event.key === " " ? "Space" : event.key;
  // On layouts with other letters, and under macOS's Option, a key goes by its place.
  if (key === "Dead" || /[^!-~]/.test(key)) {
    key = PUNCTUATION[event.code] ?? event.code.replace(/^(Key|Digit)/, "");
  }
  // Which symbols need Shift depends on the layout, so it is no part of their names.
  const symbol = /^[^a-z]$/i.test(key);
  const held = [event.ctrlKey, event.altKey, event.shiftKey && !symbol, event.metaKey];
  return [...MODIFIERS.filter((_, i) => held[i]), key.length === 1 ? key.toUpperCase() : key].join(
    "+",
  );
}

/** A shortcut as a user wrote it, in the spelling that `chordOf` gives. */
export function normal(shortcut: string): string {
  const [, leader = "", held = "", key = ""] = /^(Leader )?((?:\w+\+)*)(.*)$/.exec(shortcut)!;
  const modifiers = MODIFIERS.filter((name) => held.includes(name));
  return leader + [...modifiers, key.length === 1 ? key.toUpperCase() : key].join("+");
}

/** Each action's shortcut. One that the user chose takes its key from any default. */
export function bind(
  actions: readonly { id: string; shortcut?: string }[],
  chosen: Readonly<Record<string, string>>,
): Map<string, string> {
  const taken = new Set(Object.values(chosen).map(normal));
  const bound = new Map<string, string>();
  for (const { id, shortcut = "" } of actions) {
    const own = chosen[id];
    const key = normal(own ?? shortcut);
    if (key && (own !== undefined || !taken.has(key))) bound.set(id, key);
  }
  return bound;
}

/** The shortcuts that a key after the leader may mean: fingers often still hold its modifier. */
export function afterLeader(chord: string, leader: string): string[] {
  const held = MODIFIERS.filter((name) => name !== "Shift" && leader.includes(`${name}+`));
  const bare = held.reduce((rest, name) => rest.replace(`${name}+`, ""), chord);
  return [`Leader ${chord}`, `Leader ${bare}`];
}

/** Who loses a key that is bound without the leader, or null if nobody is known to. */
export function takenFrom(shortcut: string): "typing" | "programs" | "the browser" | null {
  if (shortcut.startsWith("Leader ")) return null;
  if (/^F\d+$/.test(shortcut)) return "programs";
  if (!/(Ctrl|Alt|Meta)\+/.test(shortcut)) return "typing";
  if (/^(Ctrl|Meta)\+(Shift\+)?([NTWQ]|Tab|PageUp|PageDown)$/.test(shortcut)) return "the browser";
  if (/^(Meta\+[A-Z\d]|Ctrl\+[\d=+-]|Ctrl\+Shift\+[A-Z])$/.test(shortcut)) return "the browser";
  return /^(Ctrl\+([A-Z[\]\\/_^@]|\w\w+)|Alt\+.+)$/.test(shortcut) ? "programs" : null;
}

/** The keys to press, one after another. */
export function spell(shortcut: string, leader: string): string[] {
  const chords = shortcut.startsWith("Leader ") ? [leader, shortcut.slice(7)] : [shortcut];
  return chords.map((chord) => chord.replace(/\w+$/, (key) => SYMBOLS[key] ?? key));
}
