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
  PageUp: "PgUp",
  PageDown: "PgDn",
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

/** Every spelling of a press: `Ctrl+{` may also be written `Ctrl+Shift+[`. */
export function chordsOf(event: Key): string[] {
  const chord = chordOf(event);
  if (!chord) return [];
  const place = PUNCTUATION[event.code] ?? /^Digit(\d)$/.exec(event.code)?.[1];
  if (!event.shiftKey || !place || chord.includes("Shift+")) return [chord];
  return [chord, normal(`Shift+${chord.slice(0, -1)}${place}`)];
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
  // Many layouts need Option or AltGr to type such symbols as `[` and `\`.
  const plain = /^(\w+\+)+\W$/.test(bare) ? bare.slice(-1) : bare;
  return [...new Set([chord, bare, plain])].map((key) => `Leader ${key}`);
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

/** The first whose pattern matches an action's id is its topic. */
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

/** The keys of a family on one cap: `Shift+←→↑↓`, `1–9`, `J K`. */
export function sharedCap(keys: readonly string[]): string {
  const held = /^(\w+\+)*/.exec(keys[0]!)![0];
  if (!keys.every((key) => key.startsWith(held))) return keys.join(" ");
  const bare = keys.map((key) => key.slice(held.length));
  if (bare.length > 2 && "123456789".startsWith(bare.join(""))) return `${held}1–${bare.length}`;
  return held + bare.join(/^[←→↑↓]+$/.test(bare.join("")) ? "" : " ");
}
