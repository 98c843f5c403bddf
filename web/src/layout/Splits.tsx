/** One tab's panes. They are absolutely positioned siblings, so moving one never remounts it. */
import { useRef, useState } from "preact/hooks";
import { Pane } from "../panes/Pane";
import { WithSubPanel } from "../panes/SubPanel";
import type { LayoutTab } from "../protocol/generated";
import { Splitter, useSize } from "../ui";
import { dragged, pointerFraction } from "../widgets/drag";
import { moveTerminal } from "../workspace/layout/arrange";
import {
  dropZone,
  geometry,
  type Box,
  type PaneTree,
  type SplitPath,
} from "../workspace/layout/geometry";
import { dock, resizeSplit, swap, withShare } from "../workspace/layout/policy";
import { editLayout } from "../workspace/layout/store";

const MIN_PANE_PIXELS = 80;

export function boxStyle({ x, y, width, height }: Box) {
  const [left, top] = [Math.round(x), Math.round(y)];
  const size = {
    width: `${Math.round(x + width) - left}px`,
    height: `${Math.round(y + height) - top}px`,
  };
  return { left: `${left}px`, top: `${top}px`, ...size };
}

export function Splits({ tab }: { tab: LayoutTab }) {
  const ref = useRef<HTMLDivElement>(null);
  const area = useSize(ref);
  const [draft, setDraft] = useState<{ path: SplitPath; share: number } | null>(null);
  const whole = draft ? withShare(tab.root, draft.path, draft.share) : tab.root;
  const root: PaneTree = tab.zoomed ? { type: "pane", terminal: tab.zoomed } : whole;
  const { panes, splits } = geometry(root, { x: 0, y: 0, ...area });
  // Keep a fixed order in the DOM, because an element that is reordered loses the focus.
  panes.sort((a, b) => a.terminal.localeCompare(b.terminal));
  return (
    <div
      ref={ref}
      class="splits"
      role="tabpanel"
      aria-label="Panes"
      data-split={panes.length > 1 || undefined}
    >
      {area.width > 0 &&
        panes.map(({ terminal, box }) => (
          <div key={terminal} class="split-cell" style={boxStyle(box)}>
            <WithSubPanel id={terminal} tab={tab.id}>
              <Pane id={terminal} tab={tab.id} />
            </WithSubPanel>
            {dragged.value && dragged.value.terminal !== terminal && (
              <DropZones target={terminal} />
            )}
          </div>
        ))}
      {splits.map(({ path, split, box }) => {
        const row = split.direction === "row";
        const length = row ? box.width : box.height;
        const cut = length * split.share;
        const line = row ? { x: box.x + cut, width: 1 } : { y: box.y + cut, height: 1 };
        const least = Math.min(MIN_PANE_PIXELS, length / 2);
        return (
          <div
            key={path.join()}
            class={`split-line ${split.direction}-line`}
            style={boxStyle({ ...box, ...line })}
          >
            <Splitter
              label="Pane size"
              orientation={row ? "vertical" : "horizontal"}
              value={cut}
              min={least}
              max={length - least}
              onMove={(pixels) => setDraft({ path, share: pixels / length })}
              onDone={(pixels) => {
                editLayout((last) => resizeSplit(last, tab.id, path, pixels / length));
                setDraft(null);
              }}
            />
          </div>
        );
      })}
    </div>
  );
}

/** Shows where a drop will put the dragged terminal: beside this one, or in its place. */
function DropZones({ target }: { target: string }) {
  const [zone, setZone] = useState<ReturnType<typeof dropZone> | null>(null);
  const zoneOf = (event: DragEvent) => dropZone(pointerFraction(event).x, pointerFraction(event).y);
  return (
    <div
      class="drop-zones"
      data-zone={zone ?? undefined}
      onDragOver={(event) => (event.preventDefault(), setZone(zoneOf(event)))}
      onDragLeave={() => setZone(null)}
      onDrop={(event) => {
        const [id, side] = [dragged.value!.terminal, zoneOf(event)];
        void moveTerminal(id, (last) =>
          side === "centre" ? swap(last, id, target) : dock(last, id, target, side),
        );
      }}
    />
  );
}
