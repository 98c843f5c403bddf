/** Names a pressed key the same way on every keyboard layout. Pure. */

/** The `keyCode` of any key that an input method has taken. */
export const IME_KEY_CODE = 229;

export interface KeyPress {
  key: string;
  code: string;
  /** Browsers give a letter's key the code of a Latin letter, whatever the layout types there. */
  keyCode?: number;
  ctrlKey: boolean;
  altKey: boolean;
  shiftKey: boolean;
  metaKey: boolean;
}

/** The punctuation keys of a US keyboard, with their symbols and their `keyCode`. */
const PUNCTUATION: Record<string, [string, number]> = {
  Semicolon: [";", 186],
  Equal: ["=", 187],
  Comma: [",", 188],
  Minus: ["-", 189],
  Period: [".", 190],
  Slash: ["/", 191],
  Backquote: ["`", 192],
  BracketLeft: ["[", 219],
  Backslash: ["\\", 220],
  BracketRight: ["]", 221],
  Quote: ["'", 222],
};

/** What the key at this position types on a US keyboard, without Shift. */
export function usKeyAt(code: string): string | undefined {
  return PUNCTUATION[code]?.[0] ?? /^(?:Key|Digit)(.)$/.exec(code)?.[1]!.toLowerCase();
}

/** The `keyCode` of a key that `latinKey` named. */
export function usKeyCode(key: string): number {
  const punctuation = Object.values(PUNCTUATION).find(([symbol]) => symbol === key);
  return punctuation?.[1] ?? key.toUpperCase().charCodeAt(0);
}

/**
 * The key that a press stands for in a shortcut: `c` for Cyrillic `с`, and `p` for Option+P's `π`.
 * An ASCII key keeps its name, so Dvorak and AZERTY work by their own letters.
 */
export function latinKey(press: KeyPress): string {
  const { key, code, keyCode = 0, shiftKey } = press;
  const letter = keyCode >= 65 && keyCode <= 90 ? String.fromCharCode(keyCode + 32) : undefined;
  // Hebrew and Greek have punctuation on Q and W. With Alt, a symbol there may be AltGr's.
  const displaced = /^[/';:]$/.test(key) && letter !== undefined && !press.altKey;
  if (!displaced && !/^(Dead|Process)$|[^\0-\x7f]/.test(key)) return key;
  const name = letter ?? usKeyAt(code) ?? key;
  return shiftKey && name.length === 1 ? name.toUpperCase() : name;
}

/** True if AltGr made this press type a character. Windows reports AltGr as Ctrl and Alt. */
export function isAltGrText(press: KeyPress & { getModifierState(key: string): boolean }): boolean {
  const { key, ctrlKey, altKey } = press;
  return press.getModifierState("AltGraph") && ctrlKey === altKey && [...key].length === 1;
}
