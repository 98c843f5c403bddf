/** The element in which a terminal shows. The ladder puts a view into it while it is on screen. */
import { signal } from "@preact/signals";
import type { ComponentChildren } from "preact";
import { useLayoutEffect, useMemo, useRef } from "preact/hooks";
import { terminal } from "../link";
import { Chips } from "./Chips";
import { FindBar } from "./FindBar";
import { checkVisibilityNow } from "./focus";
import type { Placement } from "./ladder/policy";
import { addPane, updateLadderSoon, viewOf, type Pane, type ViewSlot } from "./ladder/slots";
import { watchVisibility } from "./ladder/visibility";
import { appearanceOf } from "./appearance";
import "./symbols.css";
import "./terminal.css";

export interface PaneProps {
  id: string;
  /** The tab, or group of split panes, that it belongs to. */
  tab: string;
  floating?: boolean;
  placement?: Placement;
}

/** `children` float in the bottom corner, below the view's own chips. */
export function TerminalPane(props: PaneProps & { children?: ComponentChildren }) {
  const { id, tab, floating = false, placement = "tab", children } = props;
  const element = useRef<HTMLDivElement>(null);
  const pane = useRef<Pane>(null);
  const slot = useMemo(() => signal<ViewSlot | null>(null), [id]);

  useLayoutEffect(() => {
    const place = { id, tab, floating, placement, slot, element: element.current! };
    pane.current = { ...place, onScreen: false, size: null };
    return watch(pane.current);
  }, [id]);
  useLayoutEffect(() => {
    Object.assign(pane.current!, { tab, floating, placement });
    updateLadderSoon();
  }, [tab, floating, placement]);

  const view = slot.value?.view.value;
  const { background, foreground } = appearanceOf(terminal(id).value).palette;
  return (
    <div
      class="terminal-pane"
      data-terminal={id}
      data-rung={slot.value?.decision.value?.rung ?? "parked"}
      aria-busy={!view?.surfaces.ready.value}
      style={{ background, color: foreground }}
    >
      <div ref={element} class="terminal-slot" />
      <div class="terminal-overlays">
        {view && <Chips view={view} />}
        {children}
      </div>
      {view && view.findRequests.value > 0 && <FindBar view={view} />}
    </div>
  );
}

function watch(pane: Pane): () => void {
  const remove = addPane(pane);
  const unwatch = watchVisibility(pane.element, (onScreen) => {
    pane.onScreen = onScreen;
    updateLadderSoon();
  });
  const sizes = new ResizeObserver((entries) => {
    const { width, height } = entries.at(-1)!.contentRect;
    pane.size = width > 0 && height > 0 ? { width, height } : null;
    if (pane.onScreen) updateLadderSoon();
    // The pane was probably just shown. The visibility observer would say so only after the paint.
    else if (pane.size) checkVisibilityNow(pane.id, !!viewOf(pane.id));
  });
  sizes.observe(pane.element);
  queueMicrotask(() => checkVisibilityNow(pane.id));
  return () => {
    sizes.disconnect();
    unwatch();
    remove();
  };
}
