/** What the palette offers by itself: every terminal and every action. */
import { Command, History, SquareTerminal } from "lucide-preact";
import { statusOf, terminalLabel } from "../app/describe";
import { activeId, openTerminal, recent } from "../app/navigation";
import {
  actions,
  registerAction,
  registerPaletteSource,
  type PaletteSource,
} from "../app/registry";
import { STATUS_ICONS } from "../app/StatusIcon";
import { ordered, whereIs } from "../app/workspace";
import { call } from "../link";
import { join } from "../protocol/join";
import type { Terminal } from "../protocol/generated";
import { available, shortcutText } from "../shortcuts/keys";
import { shortDuration } from "../ui";
import { showPalette } from "./Palette";

function itemOf(terminal: Terminal) {
  const { id, intent, title, cwd, pr, agent } = terminal;
  return {
    id,
    title: terminalLabel(terminal),
    detail: [whereIs(terminal), intent].filter(Boolean).join(" — "),
    keywords: [title, cwd, agent?.name, agent?.state, pr && `#${pr.number}`].join(" "),
  };
}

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
      .map((terminal) => {
        const { kind, text } = statusOf(terminal);
        const hint = kind === "waiting" ? "Needs you" : text;
        const run = () => openTerminal(terminal.id);
        return { ...itemOf(terminal), icon: STATUS_ICONS[kind], hint, run };
      });
  },
};

registerPaletteSource(terminalSource);
registerPaletteSource({
  id: "actions",
  title: "Actions",
  order: 100,
  items: (query) =>
    actions.all.value
      .filter((action) => available(action) && action.id !== "palette.open")
      .filter((action) => query || !action.id.startsWith("tab.go"))
      .map((action) => ({ ...action, hint: shortcutText(action.id) })),
});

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
