/** The file viewers: text with line numbers, and images. */
import { signal } from "@preact/signals";
import { useEffect, useMemo } from "preact/hooks";
import type { OpenedPath } from "../../protocol/generated";
import { baseName, VirtualList } from "../../ui";

const LINE_PIXELS = 19;
/** Longer lines are cut. The browser would take seconds to lay out a minified file's one line. */
const MAX_LINE_CHARS = 5000;
const LINES_BELOW_HIGHLIGHT = 8;

/** The line that a clicked path named. */
export const highlightedLine = signal<number | null>(null);

export function TextViewer({ data }: { data: Uint8Array }) {
  const lines = useMemo(
    () => new TextDecoder().decode(data).replace(/\n$/, "").split(/\r?\n/),
    [data],
  );
  const wanted = highlightedLine.value;
  return (
    <VirtualList
      class="file-text mono"
      role="group"
      aria-label="File content"
      data-start
      tabIndex={0}
      items={lines}
      rowHeight={LINE_PIXELS}
      rowKey={(_, index) => index}
      reveal={wanted ? Math.min(wanted + LINES_BELOW_HIGHLIGHT, lines.length) - 1 : undefined}
    >
      {(line, index) => (
        <div class="file-line" data-wanted={index + 1 === wanted || undefined}>
          <span class="file-line-number muted">{index + 1}</span>
          {line.length > MAX_LINE_CHARS ? `${line.slice(0, MAX_LINE_CHARS)}…` : line}
        </div>
      )}
    </VirtualList>
  );
}

export function ImageViewer({
  opened,
  data,
}: {
  opened: OpenedPath;
  data: Uint8Array<ArrayBuffer>;
}) {
  const type = opened.media_type ?? "";
  const url = useMemo(() => URL.createObjectURL(new Blob([data], { type })), [data]);
  useEffect(() => () => URL.revokeObjectURL(url), [url]);
  return (
    <div class="file-picture fill" data-start tabIndex={-1}>
      <img src={url} alt={baseName(opened.path)} />
    </div>
  );
}
