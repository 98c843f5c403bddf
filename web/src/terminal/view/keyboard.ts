/** Decides which keys and composed text go to the program, and which to the view or the browser. */
import { IS_MAC } from "../platform";
import { copySelection } from "./clipboard";
import { endComposition, usesKittyKeys } from "../xterm/workarounds";
import type { Surface } from "./surface";
import type { TerminalView } from "./view";

const IME_KEY_CODE = 229;
const MODIFIER_KEYS = new Set(["Shift", "Control", "Alt", "Meta", "CapsLock"]);
// On-screen keyboards edit the text area in place of pressing keys.
const EDITS: Record<string, string> = { deleteContentBackward: "\x7f", insertLineBreak: "\r" };

export function bindKeyboard(view: TerminalView, surface: Surface): void {
  const { xterm } = surface;
  // The keys whose press went to the program. Only their release is reported to it.
  const passed = new Set<string>();
  xterm.attachCustomKeyEventHandler((event) => {
    if (event.type === "keyup") return passed.delete(event.code);
    if (event.type === "keypress") return fitsKeyPress(event) && !view.copyMode.active.peek();
    if (leftToBrowser(event)) return false;
    if (view.copyMode.press(event) || handleViewShortcut(view, surface, event)) {
      event.preventDefault();
      event.stopPropagation();
      return false;
    }
    passed.add(event.code);
    return true;
  });
  bindText(view, surface);
}

/**
 * False for an emoji, or for the halves of one that Firefox sends. xterm.js would garble those
 * keypresses, so the text is taken from the `input` event instead.
 */
function fitsKeyPress({ charCode }: KeyboardEvent): boolean {
  return charCode < 0xd800 || (charCode > 0xdfff && charCode <= 0xffff);
}

function chordOf(event: KeyboardEvent): string {
  const { ctrlKey, altKey, shiftKey, metaKey, key, code } = event;
  // On a layout without Latin letters, shortcuts go by the key's physical position.
  const name = /^[^\0-\x7f]$/.test(key) ? code.replace("Key", "") : key;
  const held = [ctrlKey && "ctrl", altKey && "alt", shiftKey && "shift", metaKey && "meta"];
  return [...held.filter(Boolean), name.toLowerCase()].join("+");
}

/** Keys left to the browser: its own paste, which needs no permission, and macOS's Command keys. */
function leftToBrowser(event: KeyboardEvent): boolean {
  const chord = chordOf(event);
  if (IS_MAC && event.metaKey) return /^(shift\+)?meta\+[^a]$/.test(chord);
  return chord === "ctrl+shift+v" || chord === "shift+insert";
}

/** Handles a shortcut of the view itself. False if the key is not one. */
function handleViewShortcut(view: TerminalView, surface: Surface, event: KeyboardEvent): boolean {
  const { xterm } = surface;
  const chord = chordOf(event);
  if (chord === "ctrl+shift+c" || chord === "ctrl+insert") copySelection(view);
  else if (chord === "meta+a" && IS_MAC) view.history.selectAll();
  else if (chord === "shift+pageup" && !surface.alternate.peek()) view.history.scroll("page-up");
  else if (chord === "shift+pagedown" && !surface.alternate.peek())
    view.history.scroll("page-down");
  // Agents take a line feed for "new line, do not submit", and shells take it for Enter.
  else if (chord === "shift+enter" && !usesKittyKeys(xterm)) xterm.input("\n");
  else return false;
  return true;
}

/**
 * Sends composed and inserted text in the order of its events. xterm.js reads it back from the
 * text area on timers, which doubles and drops syllables under fast typing.
 */
function bindText(view: TerminalView, surface: Surface): void {
  const { xterm } = surface;
  const on = surface.intercept.bind(surface);
  let composed: string | null = null;
  // Whether the browser thinks it is composing. That stays true after a key has committed the text.
  let inComposition = false;
  let sentByKey: string | null = null;
  const send = (text: string | null | undefined): void => {
    if (text && !view.copyMode.active.peek()) xterm.input(text);
  };
  const commit = (text: string): void => {
    if (composed === null) return;
    composed = null;
    endComposition(xterm);
    send(text);
    view.setInteracting("composing", false);
  };

  xterm.onKey(({ key }) => (sentByKey = key));
  on("keyup", () => (sentByKey = null));
  on("keydown", (event) => {
    sentByKey = null;
    const asMeta = IS_MAC && event.altKey && xterm.options.macOptionIsMeta;
    if (event.keyCode === IME_KEY_CODE && !asMeta) event.stopPropagation();
    else if (composed !== null && !MODIFIER_KEYS.has(event.key)) {
      commit(composed);
      xterm.textarea!.value = "";
    }
  });
  on("compositionstart", () => {
    [composed, inComposition] = ["", true];
    view.setInteracting("composing", true);
  });
  on("compositionupdate", ({ data }) => {
    if (composed !== null) composed = data;
  });
  on("compositionend", (event) => {
    event.stopPropagation();
    inComposition = false;
    commit(event.data);
  });
  on("input", (event) => {
    event.stopPropagation();
    if (!(event instanceof InputEvent) || composed !== null) return;
    // In WebKit, an input method may commit text that it never began to compose.
    const unannounced = event.inputType === "insertFromComposition" && !inComposition;
    const inserts = event.inputType === "insertText" || unannounced;
    const text = inserts ? event.data : EDITS[event.inputType];
    if (text !== sentByKey) send(text);
    sentByKey = null;
    if (text && !xterm.options.screenReaderMode) xterm.textarea!.value = "";
  });
}
