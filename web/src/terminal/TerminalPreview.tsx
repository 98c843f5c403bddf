/**
 * Shows a terminal's screen as styled text from the host's model, with no xterm.js and no input.
 */
import { computed, effect, signal } from "@preact/signals";
import { useEffect, useRef, useState } from "preact/hooks";
import { settings, stream, terminal } from "../link";
import type { ScreenPreview } from "../protocol/generated";
import { cssColor } from "./colors";
import { holdForPreview } from "./ladder/slots";
import { pageShown, watchVisibility } from "./ladder/visibility";
import { appearanceOf } from "./appearance";
import { whyUnreachable } from "./reachability";
import "./terminal.css";

// A monospaced cell, in units of the font's size.
const CELL_WIDTH = 0.6;
const CELL_HEIGHT = 1.25;
const RETRY_MS = 2000;

const interval = computed(() => settings.value.workspace.canvas_preview_seconds);

export function TerminalPreview({ id }: { id: string }) {
  const element = useRef<HTMLDivElement>(null);
  const [picture, setPicture] = useState<ScreenPreview | null>(null);
  useEffect(() => streamPictures(id, element.current!, setPicture), [id]);
  const { palette, fontFamily } = appearanceOf(terminal(id).value);
  return (
    <div
      ref={element}
      class="terminal-preview"
      data-preview={id}
      aria-hidden="true"
      style={{ background: palette.background, color: palette.foreground, fontFamily }}
    >
      {picture && <Screen picture={picture} ansi={palette.ansi} />}
    </div>
  );
}

function Screen({ picture, ansi }: { picture: ScreenPreview; ansi: readonly string[] }) {
  const across = 100 / (picture.size.cols * CELL_WIDTH);
  const down = 100 / (picture.size.rows * CELL_HEIGHT);
  return (
    <pre style={{ fontSize: `min(${across}cqw, ${down}cqh)`, lineHeight: CELL_HEIGHT }}>
      {picture.rows.flatMap((runs) => [
        ...runs.map(([text, fg, bg, bold]) => {
          if (fg === null && bg === null && !bold) return text;
          const colors = { color: cssColor(fg, ansi), background: cssColor(bg, ansi) };
          return <span style={{ ...colors, fontWeight: bold ? "bold" : "" }}>{text}</span>;
        }),
        "\n",
      ])}
    </pre>
  );
}

/** Streams pictures of the screen while the element is visible. Returns a function that stops. */
function streamPictures(
  id: string,
  element: Element,
  show: (picture: ScreenPreview) => void,
): () => void {
  const onScreen = signal(false);
  const attempt = signal(0);
  const wanted = computed(() => onScreen.value && pageShown.value && whyUnreachable(id) === null);
  const unwatch = watchVisibility(element, (now) => (onScreen.value = now));
  const stop = effect(() => {
    if (!wanted.value) return;
    const next = attempt.value + 1;
    let retry: number | undefined;
    const end = (): void =>
      void (retry = window.setTimeout(() => (attempt.value = next), RETRY_MS));
    const request = { terminal: id, interval: interval.value };
    const pictures = stream("terminal.preview", request, { item: show, end });
    const release = holdForPreview(id);
    return () => {
      clearTimeout(retry);
      pictures.cancel();
      release();
    };
  });
  return () => {
    unwatch();
    stop();
  };
}
