/** Terminals and themes as the palette lists them. */
import type { Palette, Terminal } from "../protocol/generated";
import { StatusIcon } from "../widgets/StatusIcon";
import { folderLabel } from "../workspace/derived";
import { besideLabel, lastCommand, statusOf, terminalLabel } from "../workspace/describe";
import type { PaletteItem } from "../workspace/registry";

export function searchableTerminal(terminal: Terminal) {
  const { id, intent, title, cwd, pr, agent } = terminal;
  return {
    id,
    title: terminalLabel(terminal),
    detail: [folderLabel(terminal), besideLabel(terminal) ?? lastCommand(terminal)]
      .filter(Boolean)
      .join(" — "),
    keywords: [intent, title, cwd, agent?.name, agent?.state, pr && `#${pr.number}`].join(" "),
  };
}

export function terminalItem(terminal: Terminal, run: () => unknown): PaletteItem {
  const { kind, text } = statusOf(terminal);
  return {
    ...searchableTerminal(terminal),
    icon: () => <StatusIcon terminal={terminal} />,
    hint: kind === "waiting" ? "Needs you" : kind === "shell" ? undefined : text,
    run,
  };
}

export function swatchOf({ background, foreground }: Palette): PaletteItem["icon"] {
  const colors = `linear-gradient(135deg, ${background} 68%, ${foreground} 0)`;
  return () => <span class="swatch" style={{ background: colors }} />;
}
