/** The actions on the text of the active terminal: find, select, copy, paste and scroll. */
import { ClipboardPaste, Copy, Search, TextSelect } from "lucide-preact";
import { viewActions, type ViewActions } from "../terminal";
import { activeId, currentPage } from "../workspace/navigation";
import { registerAction, type Action } from "../workspace/registry";

const PROMPTS = { family: "Prompts", repeats: true };
const ENDS = "Top, bottom";

function registerViewAction(action: Omit<Action, "run">, run: (view: ViewActions) => void): void {
  const when = () => !!activeId.value && !currentPage.value;
  registerAction({ ...action, when, run: () => run(viewActions(activeId.value!)) });
}

export function installViewActions(): void {
  registerViewAction(
    { id: "view.find", title: "Find in terminal", icon: Search, shortcut: "Leader F" },
    (view) => view.find(),
  );
  registerViewAction(
    {
      id: "view.select",
      title: "Select by keyboard",
      icon: TextSelect,
      shortcut: "Leader Y",
      keywords: "copy mode",
    },
    (view) => view.copyMode(),
  );
  registerViewAction({ id: "view.copy", title: "Copy selection", icon: Copy }, (view) =>
    view.copy(),
  );
  registerViewAction({ id: "view.paste", title: "Paste", icon: ClipboardPaste }, (view) =>
    view.paste(),
  );
  registerViewAction(
    { id: "view.select_all", title: "Select all", icon: TextSelect, shortcut: "Leader Shift+Y" },
    (view) => view.selectAll(),
  );
  registerViewAction(
    { id: "view.previous_prompt", title: "Previous prompt", shortcut: "Leader PageUp", ...PROMPTS },
    (view) => view.previousPrompt(),
  );
  registerViewAction(
    { id: "view.next_prompt", title: "Next prompt", shortcut: "Leader PageDown", ...PROMPTS },
    (view) => view.nextPrompt(),
  );
  registerViewAction(
    { id: "view.top", title: "Scroll to top", shortcut: "Leader Home", family: ENDS },
    (view) => view.scroll("top"),
  );
  registerViewAction(
    { id: "view.bottom", title: "Scroll to bottom", shortcut: "Leader End", family: ENDS },
    (view) => view.scroll("bottom"),
  );
}
