/** What the palette offers by itself: every terminal and every action. */
import { Command, History, SquareTerminal } from "lucide-preact";
import { call } from "../link";
import type { Terminal } from "../protocol/generated";
import { join } from "../protocol/join";
import { shortcutKeys } from "../shortcuts/keys";
import { shortDuration } from "../ui";
import { ordered } from "../workspace/derived";
import { activeId, openTerminal, recent } from "../workspace/navigation";
import {
  actions,
  available,
  registerAction,
  registerPaletteSource,
  type Action,
  type PaletteSource,
} from "../workspace/registry";
import { remembered } from "../workspace/signals";
import { itemOf, terminalItem } from "./items";
import { showPalette } from "./Palette";

const terminalSource: PaletteSource = {
  id: "terminals",
  title: "Terminals",
  order: 10,
  items() {
    // The one before the active one comes first, so that Enter alone goes back to it.
    const others = recent.value.filter((id) => id !== activeId.value);
    const ranks = new Map(others.map((id, at) => [id, at]));
    const rank = ({ id }: Terminal) =>
      ranks.get(id) ?? others.length + Number(id === activeId.value);
    return ordered.value
      .toSorted((a, b) => rank(a) - rank(b))
      .map((terminal) => terminalItem(terminal, () => openTerminal(terminal.id)));
  },
};

const MAX_USED = 8;
/** The ids of the actions last run from the palette, which it lists first. */
const used = remembered<readonly string[]>("used-actions", ["terminal.new"]);
const usedRank = ({ id }: Action) => (used.value.includes(id) ? used.value.indexOf(id) : MAX_USED);

function use({ id, run }: Action): unknown {
  used.value = [...new Set([id, ...used.value])].slice(0, MAX_USED);
  return run();
}

async function pickClosed(): Promise<void> {
  const items = (await call("terminal.closed", {})).map(({ authored, observed, closed_at }) => ({
    ...itemOf(join(authored, observed)),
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
        .filter((action) => available(action) && action.id !== "palette.open")
        .filter((action) => query || !action.id.startsWith("tab.go"))
        .sort((a, b) => usedRank(a) - usedRank(b))
        .map((action) => ({ ...action, keys: shortcutKeys(action.id), run: () => use(action) })),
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
