/** A terminal's place on the page. The ladder puts a view into it while it is on screen. */
import { signal } from "@preact/signals";
import { useLayoutEffect, useMemo, useRef } from "preact/hooks";
import { terminal } from "../link";
import { Chips } from "./Chips";
import { FindBar } from "./FindBar";
import { hurry } from "./focus";
import type { Placement } from "./ladder/policy";
import { addPane, reviewSoon, viewOf, type Pane, type Seat } from "./ladder/seats";
import { watchVisibility } from "./ladder/visibility";
import { lookOf } from "./look";
import "./terminal.css";

export interface PaneProps {
  id: string;
  /** The tab, or group of split panes, that it belongs to. */
  tab: string;
  floating?: boolean;
  placement?: Placement;
}

export function TerminalPane({ id, tab, floating = false, placement = "tab" }: PaneProps) {
  const slot = useRef<HTMLDivElement>(null);
  const pane = useRef<Pane>(null);
  const seat = useMemo(() => signal<Seat | null>(null), [id]);

  useLayoutEffect(() => {
    const place = { id, tab, floating, placement, seat, slot: slot.current! };
    pane.current = { ...place, onScreen: false, room: null };
    return watch(pane.current);
  }, [id]);
  useLayoutEffect(() => {
    Object.assign(pane.current!, { tab, floating, placement });
    reviewSoon();
  }, [tab, floating, placement]);

  const view = seat.value?.view.value;
  const { background, foreground } = lookOf(terminal(id).value).palette;
  return (
    <div
      class="terminal-pane"
      data-terminal={id}
      data-rung={seat.value?.verdict.value?.rung ?? "parked"}
      aria-busy={!view?.stage.ready.value}
      style={{ background, color: foreground }}
    >
      <div ref={slot} class="terminal-slot" />
      {view && <Chips view={view} />}
      {view && view.finding.value > 0 && <FindBar view={view} />}
    </div>
  );
}

function watch(pane: Pane): () => void {
  const remove = addPane(pane);
  const unwatch = watchVisibility(pane.slot, (onScreen) => {
    pane.onScreen = onScreen;
    reviewSoon();
  });
  const sizes = new ResizeObserver((entries) => {
    const { width, height } = entries.at(-1)!.contentRect;
    pane.room = width > 0 && height > 0 ? { width, height } : null;
    if (pane.onScreen) reviewSoon();
    // It was probably just unhidden, and the visibility observer only says so after the paint.
    else if (pane.room) hurry(pane.id, !!viewOf(pane.id));
  });
  sizes.observe(pane.slot);
  queueMicrotask(() => hurry(pane.id));
  return () => {
    sizes.disconnect();
    unwatch();
    remove();
  };
}
