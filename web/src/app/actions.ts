/** The app's general actions, and those on the active terminal. */
import {
  ClipboardPaste,
  Copy,
  Ellipsis,
  EyeOff,
  PanelLeft,
  Plus,
  Search,
  Sun,
  TextSelect,
} from "lucide-preact";
import { terminals } from "../link";
import { viewActions, type ViewActions } from "../terminal";
import { showMenu } from "../ui";
import { focusNextArea, focusSoon } from "./focus";
import { newTerminal, wakeTerminals } from "./lifecycle";
import {
  activeId,
  activeTerminal,
  focusActive,
  isPhone,
  openTerminal,
  page,
  recent,
  sidebarOpen,
} from "./navigation";
import { askNewTerminal } from "./NewTerminalDialog";
import { operations, terminalMenu } from "./operations";
import { registerAction, type Action } from "./registry";
import { ordered } from "./workspace";

const asleep = () => terminals.value.filter(({ state }) => state === "sleeping");

registerAction({
  id: "terminal.new",
  title: "New terminal",
  icon: Plus,
  shortcut: "Leader T",
  keywords: "shell tab",
  run: () => newTerminal(),
});
registerAction({
  id: "terminal.new_ephemeral",
  title: "New ephemeral terminal",
  icon: EyeOff,
  keywords: "private not stored",
  run: () => newTerminal({ lifetime: "ephemeral" }),
});
registerAction({
  id: "terminal.new_with",
  title: "New terminal with options…",
  icon: Plus,
  keywords: "program folder host",
  run: askNewTerminal,
});

for (const { run, applies = () => true, ...action } of operations) {
  registerAction({
    ...action,
    when: () => !!activeTerminal.value && !page.value && applies(activeTerminal.value),
    run: () => run(activeTerminal.value!, [activeTerminal.value!]),
  });
}

registerAction({
  id: "terminal.menu",
  title: "Terminal menu",
  icon: Ellipsis,
  shortcut: "Leader M",
  when: () => !!activeId.value && !page.value,
  run() {
    const pane = document.querySelector("main [data-active]") ?? document.querySelector("main")!;
    const { x, y } = pane.getBoundingClientRect();
    showMenu({ x: x + 8, y: y + 32 }, terminalMenu([activeTerminal.value!]));
  },
});
registerAction({
  id: "terminal.wake_all",
  title: "Wake all sleeping terminals",
  icon: Sun,
  when: () => asleep().length > 0,
  run: () => wakeTerminals(asleep()),
});

for (const [step, word, key] of [
  [1, "next", "J"],
  [-1, "previous", "K"],
] as const) {
  registerAction({
    id: `terminal.${word}`,
    title: `Go to ${word} terminal`,
    shortcut: `Leader ${key}`,
    family: "Next, previous terminal",
    when: () => ordered.value.length > 1,
    run() {
      const all = ordered.value;
      const at = all.findIndex(({ id }) => id === activeId.value);
      openTerminal(all.at((at + step) % all.length)!.id);
    },
  });
}

const lastUsed = () =>
  recent.value.find((id) => id !== activeId.value && terminals.value.some((one) => one.id === id));

registerAction({
  id: "terminal.last",
  title: "Go to last used terminal",
  shortcut: "Leader L",
  family: "Last used terminal",
  when: () => !!lastUsed(),
  run: () => openTerminal(lastUsed()!),
});
registerAction({
  id: "sidebar.toggle",
  title: "Sidebar",
  keywords: "toggle show hide",
  when: () => !isPhone.value,
  icon: PanelLeft,
  shortcut: "Leader Shift+S",
  run() {
    sidebarOpen.value = !sidebarOpen.value;
    if (!page.value) focusActive();
  },
});
registerAction({
  id: "sidebar.focus",
  title: "Focus the sidebar",
  icon: PanelLeft,
  shortcut: "Leader S",
  when: () => !isPhone.value,
  run() {
    sidebarOpen.value = true;
    focusSoon(".sidebar [role=tree]");
  },
});
registerAction({
  id: "focus.next_area",
  title: "Focus the next area",
  shortcut: "Leader Tab",
  keywords: "leave terminal keyboard",
  run: focusNextArea,
});

const PROMPTS = { family: "Prompts", repeats: true };
const ENDS = "Top, bottom";

function onView(action: Omit<Action, "run">, run: (view: ViewActions) => void): void {
  const when = () => !!activeId.value && !page.value;
  registerAction({ ...action, when, run: () => run(viewActions(activeId.value!)) });
}

onView({ id: "view.find", title: "Find in terminal", icon: Search, shortcut: "Leader F" }, (view) =>
  view.find(),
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
onView({ id: "view.top", title: "Scroll to top", shortcut: "Leader Home", family: ENDS }, (view) =>
  view.scroll("top"),
);
onView(
  { id: "view.bottom", title: "Scroll to bottom", shortcut: "Leader End", family: ENDS },
  (view) => view.scroll("bottom"),
);
