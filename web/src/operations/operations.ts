/** The operations on terminals. One table feeds their menus, the palette and the shortcuts. */
import {
  Bell,
  BellOff,
  Copy,
  Grid2x2,
  Moon,
  Palette,
  PenLine,
  SendHorizontal,
  Sun,
  Target,
  X,
} from "lucide-preact";
import type { Terminal } from "../protocol/generated";
import { shortcutText } from "../shortcuts/keys";
import { copyText, prompt, type MenuEntry } from "../ui";
import { isPhone } from "../workspace/device";
import { askIntent, askName, updateTerminal } from "../workspace/edits";
import { showSideBySide } from "../workspace/layout/arrange";
import {
  closeTerminals,
  sleepTerminals,
  targetsLabel,
  typeInEach,
  wakeTerminals,
} from "../workspace/lifecycle";
import { registeredMenuEntries, type Action } from "../workspace/registry";
import { layoutOperations } from "./arrangements";
import { pickTheme } from "./themePicker";

/** An action that takes its terminals as arguments, so that a menu can run it on any of them. */
export interface Operation extends Omit<Action, "when" | "run"> {
  /** Its name in a terminal's menu, if that is shorter than the title. */
  label?: string;
  /** Whether it can act on several terminals at once. */
  many?: boolean;
  danger?: boolean;
  applies?: (terminal: Terminal) => boolean;
  run: (first: Terminal, all: readonly Terminal[]) => unknown;
}

const updateAll = (all: readonly Terminal[], change: Parameters<typeof updateTerminal>[1]) =>
  Promise.all(all.map(({ id }) => updateTerminal(id, change)));

function pickOwnTheme(first: Terminal, all: readonly Terminal[]): Promise<void> {
  const terminals = all.map(({ id }) => id);
  return pickTheme({
    current: first.theme,
    terminals,
    choose: (theme) => updateAll(all, { theme }),
  });
}

async function askLine(_: Terminal, all: readonly Terminal[]): Promise<void> {
  const line = await prompt({
    title: `Type in ${targetsLabel(all)}`,
    label: "Line",
    hint: "It is typed, and Enter is pressed. An agent gets it as its next prompt.",
    confirmLabel: "Send",
  });
  if (line !== undefined) await typeInEach(all, line);
}

const editOperations: Operation[] = [
  {
    id: "terminal.rename",
    title: "Rename terminal…",
    label: "Rename…",
    icon: PenLine,
    shortcut: "Leader N",
    run: askName,
  },
  {
    id: "terminal.intent",
    title: "Set intent…",
    icon: Target,
    shortcut: "Leader Shift+N",
    many: true,
    run: (_, all) => askIntent(all),
  },
  {
    id: "terminal.theme",
    title: "Terminal theme…",
    label: "Theme…",
    icon: Palette,
    keywords: "colours colors",
    many: true,
    run: pickOwnTheme,
  },
  {
    id: "terminal.mute",
    title: "Mute terminal",
    label: "Mute",
    icon: BellOff,
    many: true,
    applies: ({ muted }) => !muted,
    run: (_, all) => updateAll(all, { muted: true }),
  },
  {
    id: "terminal.unmute",
    title: "Unmute terminal",
    label: "Unmute",
    icon: Bell,
    many: true,
    applies: ({ muted }) => muted,
    run: (_, all) => updateAll(all, { muted: false }),
  },
  {
    id: "terminal.copy_id",
    title: "Copy terminal id",
    label: "Copy id",
    icon: Copy,
    many: true,
    run: (_, all) => copyText(all.map(({ id }) => id).join("\n")),
  },
];

const typeLine: Operation = {
  id: "terminal.type",
  title: "Type a line in each…",
  icon: SendHorizontal,
  many: true,
  applies: ({ running }) => running,
  run: askLine,
};

const lifecycleOperations: Operation[] = [
  {
    id: "terminal.sleep",
    title: "Sleep terminal",
    label: "Sleep",
    icon: Moon,
    many: true,
    applies: ({ running }) => running,
    run: (_, all) => sleepTerminals(all),
  },
  {
    id: "terminal.wake",
    title: "Wake terminal",
    label: "Wake",
    icon: Sun,
    keywords: "restart run again",
    many: true,
    applies: ({ running }) => !running,
    run: (_, all) => wakeTerminals(all),
  },
  {
    id: "terminal.close",
    title: "Close terminal",
    label: "Close",
    icon: X,
    shortcut: "Leader X",
    keywords: "kill",
    many: true,
    danger: true,
    run: (_, all) => closeTerminals(all),
  },
];

export const operations = [...editOperations, ...layoutOperations, ...lifecycleOperations];

/** The menu of one terminal, or of several. */
export function terminalMenu(targets: readonly Terminal[]): MenuEntry[] {
  const only = targets.length === 1 ? targets[0] : undefined;
  const entry = ({ id, title, label, icon, danger, many, applies, run }: Operation): MenuEntry => {
    const all = many || only ? targets.filter(applies ?? Boolean) : [];
    if (!all.length) return null;
    const count = only ? "" : ` (${all.length})`;
    const hint = only && shortcutText(id);
    return { label: (label ?? title) + count, icon, danger, hint, run: () => run(all[0]!, all) };
  };
  return [
    !only && entry(typeLine),
    !only &&
      !isPhone.value && {
        label: "Show side by side",
        icon: Grid2x2,
        run: () => showSideBySide(targets),
      },
    ...editOperations.map(entry),
    "separator",
    ...layoutOperations.map(entry),
    "separator",
    ...(only ? registeredMenuEntries("terminal", only) : []),
    "separator",
    ...lifecycleOperations.map(entry),
  ];
}
