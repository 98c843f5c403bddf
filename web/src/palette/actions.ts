/** The palette's built-in sources (terminals and actions), and the actions that open it. */
import { Command, History, SquareTerminal } from "lucide-preact";
import { call } from "../link";
import type { Terminal } from "../protocol/generated";
import { join } from "../protocol/join";
import { shortcutKeys } from "../shortcuts/keys";
import { shortDuration } from "../ui";
import { orderedTerminals } from "../workspace/derived";
import { activeId, openTerminal, recentIds } from "../workspace/navigation";
import {
  actions,
  isAvailable,
  registerAction,
  registerPaletteSource,
  type Action,
  type PaletteSource,
} from "../workspace/registry";
import { persistedSignal } from "../workspace/signals";
import { searchableTerminal, terminalItem } from "./items";
import { showPalette } from "./Palette";

const terminalSource: PaletteSource = {
  id: "terminals",
  title: "Terminals",
  order: 10,
  items() {
    // The previously used terminal comes first, so that Enter alone goes back to it.
    const others = recentIds.value.filter((id) => id !== activeId.value);
    const ranks = new Map(others.map((id, at) => [id, at]));
    const rank = ({ id }: Terminal) =>
      ranks.get(id) ?? others.length + Number(id === activeId.value);
    return orderedTerminals.value
      .toSorted((a, b) => rank(a) - rank(b))
      .map((terminal) => terminalItem(terminal, () => openTerminal(terminal.id)));
  },
};

const MAX_RECENT_ACTIONS = 8;
/** The ids of the actions last run from the palette, which it lists first. */
const recentActions = persistedSignal<readonly string[]>("used-actions", ["terminal.new"]);
const recentRank = ({ id }: Action) =>
  recentActions.value.includes(id) ? recentActions.value.indexOf(id) : MAX_RECENT_ACTIONS;

function runAndRemember({ id, run }: Action): unknown {
  recentActions.value = [...new Set([id, ...recentActions.value])].slice(0, MAX_RECENT_ACTIONS);
  return run();
}

async function pickClosed(): Promise<void> {
  const items = (await call("terminal.closed", {})).map(({ authored, observed, closed_at }) => ({
    ...searchableTerminal(join(authored, observed)),
    hint: shortDuration(Date.now() / 1000 - closed_at),
    icon: History,
    async run() {
      await call("terminal.reopen", { closed: authored.id });
      openTerminal(authored.id);
    },
  }));
  await showPalette({
    title: "Reopen a closed terminal",
    empty: "No terminal was closed lately",
    sources: [{ id: "closed", title: "Closed", items: () => items }],
  });
}

export function installPaletteActions(): void {
  registerPaletteSource(terminalSource);
  registerPaletteSource({
    id: "actions",
    title: "Actions",
    order: 100,
    items: (query) =>
      actions.all.value
        .filter((action) => isAvailable(action) && action.id !== "palette.open")
        .filter((action) => query || !action.id.startsWith("tab.go"))
        .sort((a, b) => recentRank(a) - recentRank(b))
        .map((action) => ({
          ...action,
          keys: shortcutKeys(action.id),
          run: () => runAndRemember(action),
        })),
  });

  registerAction({
    id: "palette.open",
    title: "Command palette",
    icon: Command,
    shortcut: "Leader P",
    run: () => showPalette(),
  });
  registerAction({
    id: "palette.terminals",
    title: "Go to terminal…",
    icon: SquareTerminal,
    shortcut: "Leader Space",
    run: () =>
      showPalette({ title: "Go to terminal", empty: "No terminals", sources: [terminalSource] }),
  });
  registerAction({
    id: "terminal.reopen",
    title: "Reopen closed terminal…",
    icon: History,
    shortcut: "Leader Shift+T",
    keywords: "undo restore",
    run: pickClosed,
  });
}
