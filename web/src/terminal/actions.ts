/** What a user can ask of a view, by shortcut, menu or palette. */
import { call } from "../link";
import { attempt } from "../ui";
import { withFocusedView } from "./focus";
import { viewOf } from "./ladder/seats";
import { copySelection, pasteFromClipboard } from "./view/clipboard";
import type { ScrollTarget } from "./view/history";
import type { View } from "./view/view";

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
  scroll(to: ScrollTarget): void;
  /** Send text as if it were typed. */
  type(text: string): void;
  /** Send text as a paste: bracketed, if the program asked for that. */
  pasteText(text: string): void;
  /** Scroll to a line, `fromBottom` rows above the last, and select it or `match` within it. */
  revealLine(text: string, fromBottom: number, match?: string): void;
}

const NO_PROMPTS = "No prompts are marked here. That needs shell integration.";

/** What needs the view on screen waits for it, and focuses it. */
export function viewActions(id: string): ViewActions {
  const focused = (act: (view: View) => void) => withFocusedView(id, act);
  const jump = (direction: -1 | 1) => () =>
    focused((view) => view.history.jumpToPrompt(direction, () => view.tell(NO_PROMPTS)));
  const send = (text: string, paste: boolean): void => {
    const view = viewOf(id);
    if (view) view[paste ? "paste" : "type"](text);
    else void attempt(() => call("terminal.send", { terminal: id, text, paste }));
  };
  return {
    hasSelection: () => viewOf(id)?.surface.xterm.hasSelection() ?? false,
    copy: () => focused(copySelection),
    paste: () => focused((view) => void pasteFromClipboard(view)),
    selectAll: () => focused((view) => view.history.selectAll()),
    find: () => focused((view) => view.finding.value++),
    copyMode: () => focused((view) => view.copyMode.enter()),
    previousPrompt: jump(-1),
    nextPrompt: jump(1),
    scroll: (to) => viewOf(id)?.history.scroll(to),
    type: (text) => send(text, false),
    pasteText: (text) => send(text, true),
    revealLine: (text, fromBottom, match) =>
      focused((view) => {
        const gone = (): void => view.tell("That line is no longer in view or in the history.");
        view.history.revealLine(text, fromBottom, match, gone);
      }),
  };
}
