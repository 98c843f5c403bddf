/** What a user can ask of a view, by shortcut, menu or palette. */
import { call } from "../link";

export interface ViewActions {
  hasSelection(): boolean;
  copy(): void;
  /** Paste from the clipboard; the browser may ask for permission. */
  paste(): void;
  selectAll(): void;
  /** Open the find bar. */
  find(): void;
  /** Select and copy by keyboard. */
  copyMode(): void;
  previousPrompt(): void;
  nextPrompt(): void;
  scroll(to: "top" | "bottom" | "page-up" | "page-down" | "line-up" | "line-down"): void;
  /** Send text as if it were typed. */
  type(text: string): void;
  /** Send text as a paste: bracketed, if the program asked for that. */
  pasteText(text: string): void;
  /** Scroll to a line, `fromBottom` rows above the last, and select it or `match` within it. */
  revealLine(text: string, fromBottom: number, match?: string): void;
}

export function viewActions(id: string): ViewActions {
  const nothing = (): void => {};
  return {
    hasSelection: () => false,
    copy: nothing,
    paste: nothing,
    selectAll: nothing,
    find: nothing,
    copyMode: nothing,
    previousPrompt: nothing,
    nextPrompt: nothing,
    scroll: nothing,
    type: (text) => void call("terminal.send", { terminal: id, text }),
    pasteText: (text) => void call("terminal.send", { terminal: id, text, paste: true }),
    revealLine: nothing,
  };
}
