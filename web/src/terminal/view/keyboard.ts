/** Decides which keys and composed text go to the program, and which to the view or the browser. */
import { IME_KEY_CODE, isAltGrText, latinKey } from "../../ui/keyNames";
import { IS_MAC } from "../platform";
import { latinChord, MAC_LINE_EDITING } from "./chords";
import { copySelection } from "./clipboard";
import { encodeKey, endComposition, usesKittyKeys } from "../xterm/workarounds";
import type { Surface } from "./surface";
import type { TerminalView } from "./view";

const MODIFIER_KEYS = new Set(["Shift", "Control", "Alt", "AltGraph", "Meta", "CapsLock"]);
// A key such as Enter or F5, whose name is not the text that it types.
const NAMED_KEY = /^[A-Z]\w/;
// On-screen keyboards edit the text area in place of pressing keys.
const EDITS: Record<string, string> = { deleteContentBackward: "\x7f", insertLineBreak: "\r" };

export function bindKeyboard(view: TerminalView, surface: Surface): void {
  const { xterm } = surface;
  // The keys whose press went to the program. Only their release is reported to it.
  const passed = new Set<string>();
  let afterDeadKey = false;
  xterm.attachCustomKeyEventHandler((event) => {
    if (event.type === "keyup") return passed.delete(event.code) && !sendAsLatin(surface, event);
    if (event.type === "keypress") return fitsKeyPress(event) && !view.copyMode.active.peek();
    if (leftToBrowser(event)) return false;
    if (view.copyMode.press(event) || handleViewShortcut(view, surface, event)) return take(event);
    if (typesThirdLevel(surface, event)) {
      afterDeadKey = false;
      xterm.input(event.key);
      return take(event);
    }
    passed.add(event.code);
    if (sendAsLatin(surface, event)) return take(event);
    if (MODIFIER_KEYS.has(event.key)) return event.key !== "AltGraph";
    // After a dead key or AltGr, xterm.js would swallow the next key, even Enter or an arrow. So it
    // sees neither, and the browser is left to type the letter that takes the accent.
    const accented = afterDeadKey && !event.ctrlKey && !event.altKey && !NAMED_KEY.test(event.key);
    afterDeadKey = event.key === "Dead";
    return !afterDeadKey && !accented;
  });
  bindText(view, surface);
}

/** Keeps a key that has been handled from xterm.js and from the browser. */
function take(event: KeyboardEvent): false {
  event.preventDefault();
  event.stopPropagation();
  return false;
}

/** True if the press types a character with AltGr, or with Option on a Mac. */
function typesThirdLevel({ xterm }: Surface, event: KeyboardEvent): boolean {
  if (!IS_MAC) return isAltGrText(event);
  const { key, altKey, ctrlKey, metaKey } = event;
  return altKey && !ctrlKey && !metaKey && !xterm.options.macOptionIsMeta && !NAMED_KEY.test(key);
}

function latinChordOf({ xterm }: Surface, event: KeyboardEvent) {
  return latinChord(event, !IS_MAC || !!xterm.options.macOptionIsMeta);
}

/** Sends a chord of another layout as its Latin twin. False if the event is no such chord. */
function sendAsLatin(surface: Surface, event: KeyboardEvent): boolean {
  const chord = latinChordOf(surface, event);
  if (!chord) return false;
  const { xterm } = surface;
  const encoded = encodeKey(xterm, { ...chord, repeat: event.repeat }, event.type === "keyup");
  if (encoded) xterm.input(encoded);
  return !!encoded;
}

/**
 * False for an emoji, or for the halves of one that Firefox sends. xterm.js would garble those
 * keypresses, so the text is taken from the `input` event instead.
 */
function fitsKeyPress({ charCode }: KeyboardEvent): boolean {
  return charCode < 0xd800 || (charCode > 0xdfff && charCode <= 0xffff);
}

function chordOf(event: KeyboardEvent): string {
  const { ctrlKey, altKey, shiftKey, metaKey } = event;
  const held = [ctrlKey && "ctrl", altKey && "alt", shiftKey && "shift", metaKey && "meta"];
  return [...held.filter(Boolean), latinKey(event).toLowerCase()].join("+");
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
  else if (IS_MAC && chord in MAC_LINE_EDITING) xterm.input(MAC_LINE_EDITING[chord]!);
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
    // Korean input methods mark every key as theirs, also those that compose nothing.
    const isCommand =
      view.copyMode.active.peek() || (!event.isComposing && latinChordOf(surface, event));
    if (event.keyCode === IME_KEY_CODE && !asMeta && !isCommand) event.stopPropagation();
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
