/**
 * Makes links of the URLs and paths in output. Only web pages and files open, and never by
 * accident.
 */
import { WebLinksAddon } from "@xterm/addon-web-links";
import type { ILink } from "@xterm/xterm";
import { terminal } from "../../link";
import { hooks, type PathClick } from "../hooks";
import { IS_MAC } from "../platform";
import { lineAt } from "./lines";
import { findPaths } from "./paths";
import type { Surface } from "./surface";
import type { TerminalView } from "./view";

const HOW_TO_OPEN = `${IS_MAC ? "⌘" : "Ctrl"}-click to open`;

export function bindLinks(view: TerminalView, { xterm, lifetime }: Surface): void {
  const leave = (): void => void (view.linkHint.value = null);
  const openPath = (place: Omit<PathClick, "terminal">): void => {
    const target = terminal(view.id).peek();
    if (target) hooks.pathClick?.({ terminal: target, ...place });
  };
  const url = {
    // The hint shows where a link really leads, since its text can say anything.
    hover: (_: MouseEvent, text: string): void => {
      const target = safeUrl(text);
      view.linkHint.value = target
        ? `${HOW_TO_OPEN} ${target.href}`
        : "Only web and file links open";
    },
    activate: (event: MouseEvent, text: string): void => {
      const target = safeUrl(text);
      if (!target || !shouldOpen(event)) return;
      if (target.protocol !== "file:") open(target, "_blank", "noopener,noreferrer");
      else openPath({ path: decodePath(target.pathname), line: null, column: null });
    },
  };
  lifetime.addEventListener("abort", leave);
  xterm.options.linkHandler = { ...url, leave, allowNonHttpProtocols: true };
  xterm.loadAddon(new WebLinksAddon(url.activate, { hover: url.hover, leave }));
  xterm.registerLinkProvider({
    provideLinks(row, provide) {
      if (!hooks.pathClick) return provide(undefined);
      const line = lineAt(xterm.buffer.active, row - 1);
      provide(
        findPaths(line.text).map(({ from, to, ...place }): ILink => {
          const { start, end } = line.span(from, to);
          return {
            text: place.path,
            range: { start: { x: start.x + 1, y: start.y + 1 }, end: { x: end.x, y: end.y + 1 } },
            activate: (event) => shouldOpen(event) && openPath(place),
            hover: () => (view.linkHint.value = `${HOW_TO_OPEN} ${place.path}`),
            leave,
          };
        }),
      );
    },
  });
}

/**
 * Whether a click should open a link. It needs Ctrl or ⌘, except on a touch screen, which has none.
 */
function shouldOpen(event: MouseEvent): boolean {
  const held = IS_MAC ? event.metaKey : event.ctrlKey;
  return event.button === 0 && (held || matchMedia("(hover: none) and (pointer: coarse)").matches);
}

function safeUrl(text: string): URL | null {
  const url = URL.canParse(text) ? new URL(text) : null;
  return url && ["http:", "https:", "file:"].includes(url.protocol) ? url : null;
}

function decodePath(path: string): string {
  try {
    return decodeURIComponent(path);
  } catch {
    return path;
  }
}
