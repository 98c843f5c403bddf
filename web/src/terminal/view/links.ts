/**
 * Makes links of the URLs and paths in output. Only web pages and files open, and never by
 * accident.
 */
import type { ILink } from "@xterm/xterm";
import { terminal } from "../../link";
import { hooks, type PathClick } from "../hooks";
import { IS_MAC } from "../platform";
import { linesAround, type Line } from "./lines";
import { findPaths } from "./paths";
import type { Surface } from "./surface";
import { findUrls, type TextLine } from "./urls";
import type { TerminalView } from "./view";

/** A URL that a program broke is followed this many lines up and down. */
const MAX_URL_LINES = 16;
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
  xterm.registerLinkProvider({
    provideLinks(row, provide) {
      const lines = linesAround(xterm.buffer.active, row - 1, MAX_URL_LINES);
      const at = lines.findIndex(({ lastRow }) => lastRow >= row - 1);
      const line = lines[at]!;
      const pieces = findUrls(lines.map(withEndColumn), xterm.cols).flatMap((found) =>
        found.pieces
          .filter((piece) => piece.line === at)
          .map((piece) => ({ ...piece, text: found.url })),
      );
      const urls = pieces.map(({ from, to, text }): ILink => ({
        ...url,
        leave,
        text,
        range: rangeOf(line, from, to),
      }));
      const paths = (hooks.pathClick ? findPaths(line.text) : [])
        .filter(({ from, to }) => !pieces.some((piece) => piece.from < to && from < piece.to))
        .map(({ from, to, ...place }): ILink => ({
          text: place.path,
          range: rangeOf(line, from, to),
          activate: (event) => shouldOpen(event) && openPath(place),
          hover: () => (view.linkHint.value = `${HOW_TO_OPEN} ${place.path}`),
          leave,
        }));
      provide([...urls, ...paths]);
    },
  });
}

function withEndColumn(line: Line): TextLine {
  const { text } = line;
  return { text, endColumn: text ? line.span(text.length - 1, text.length).end.x : 0 };
}

/** xterm.js counts a link's columns and rows from 1, and includes its last cell. */
function rangeOf(line: Line, from: number, to: number): ILink["range"] {
  const { start, end } = line.span(from, to);
  return { start: { x: start.x + 1, y: start.y + 1 }, end: { x: end.x, y: end.y + 1 } };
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
