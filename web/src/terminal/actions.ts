/** The actions on a view that shortcuts, menus and the palette call. */
import { call } from "../link";
import { attempt } from "../ui";
import { withFocusedView } from "./focus";
import { viewOf } from "./ladder/slots";
import { copySelection, pasteFromClipboard } from "./view/clipboard";
import type { ScrollTarget } from "./view/history";
import type { TerminalView } from "./view/view";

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
  inCopyMode(): boolean;
  previousPrompt(): void;
  nextPrompt(): void;
  scroll(to: ScrollTarget): void;
  /** Send text as if it were typed. */
  type(text: string): void;
  /** Send text as a paste: bracketed, if the program asked for that. */
  pasteText(text: string): void;
}

const NO_PROMPTS = "No prompts are marked here. That needs shell integration.";

/** The actions for one terminal. Those that need its view wait until it shows, and focus it. */
export function viewActions(id: string): ViewActions {
  const focused = (act: (view: TerminalView) => void) => withFocusedView(id, act);
  const jump = (direction: -1 | 1) => () =>
    focused((view) => view.history.jumpToPrompt(direction, () => view.showNotice(NO_PROMPTS)));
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
    find: () => focused((view) => view.findRequests.value++),
    copyMode: () => focused((view) => view.copyMode.enter()),
    inCopyMode: () => viewOf(id)?.copyMode.active.peek() ?? false,
    previousPrompt: jump(-1),
    nextPrompt: jump(1),
    scroll: (to) => viewOf(id)?.history.scroll(to),
    type: (text) => send(text, false),
    pasteText: (text) => send(text, true),
  };
}
