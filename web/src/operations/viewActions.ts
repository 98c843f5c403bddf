/** The actions on the text of the active terminal: find, select, copy, paste and scroll. */
import { ClipboardPaste, Copy, Search, TextSelect } from "lucide-preact";
import { viewActions, type ViewActions } from "../terminal";
import { activeId, page } from "../workspace/navigation";
import { registerAction, type Action } from "../workspace/registry";

const PROMPTS = { family: "Prompts", repeats: true };
const ENDS = "Top, bottom";

function onView(action: Omit<Action, "run">, run: (view: ViewActions) => void): void {
  const when = () => !!activeId.value && !page.value;
  registerAction({ ...action, when, run: () => run(viewActions(activeId.value!)) });
}

export function installViewActions(): void {
  onView(
    { id: "view.find", title: "Find in terminal", icon: Search, shortcut: "Leader F" },
    (view) => view.find(),
  );
  onView(
    {
      id: "view.select",
      title: "Select by keyboard",
      icon: TextSelect,
      shortcut: "Leader Y",
      keywords: "copy mode",
    },
    (view) => view.copyMode(),
  );
  onView({ id: "view.copy", title: "Copy selection", icon: Copy }, (view) => view.copy());
  onView({ id: "view.paste", title: "Paste", icon: ClipboardPaste }, (view) => view.paste());
  onView(
    { id: "view.select_all", title: "Select all", icon: TextSelect, shortcut: "Leader Shift+Y" },
    (view) => view.selectAll(),
  );
  onView(
    { id: "view.previous_prompt", title: "Previous prompt", shortcut: "Leader PageUp", ...PROMPTS },
    (view) => view.previousPrompt(),
  );
  onView(
    { id: "view.next_prompt", title: "Next prompt", shortcut: "Leader PageDown", ...PROMPTS },
    (view) => view.nextPrompt(),
  );
  onView(
    { id: "view.top", title: "Scroll to top", shortcut: "Leader Home", family: ENDS },
    (view) => view.scroll("top"),
  );
  onView(
    { id: "view.bottom", title: "Scroll to bottom", shortcut: "Leader End", family: ENDS },
    (view) => view.scroll("bottom"),
  );
}
