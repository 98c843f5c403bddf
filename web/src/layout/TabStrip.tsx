/** The tabs of the current worktree. */
import { Columns2, X } from "lucide-preact";
import { useLayoutEffect, useRef, useState } from "preact/hooks";
import { terminal } from "../link";
import { terminalMenu } from "../operations/operations";
import type { LayoutTab } from "../protocol/generated";
import { Button, showMenu, TabList, useClickGuard } from "../ui";
import { dragged, dragSource, pointerFraction } from "../widgets/drag";
import { UnreadDot } from "../widgets/indicators";
import { StatusIcon } from "../widgets/StatusIcon";
import { unreadIds } from "../workspace/derived";
import { terminalLabel } from "../workspace/describe";
import { askName } from "../workspace/edits";
import { moveTerminal } from "../workspace/layout/arrange";
import { detach, moveTab, rankBeside, terminalsIn } from "../workspace/layout/policy";
import { editLayout, layout } from "../workspace/layout/store";
import { lastUsedIn, openTab, stripTabs } from "../workspace/layout/tabs";
import { closeTerminals } from "../workspace/lifecycle";
import { currentTab } from "../workspace/navigation";
import { runAction } from "../workspace/registry";

/** With more tabs than this, only the block of them that holds the current tab is drawn. */
const MAX_TABS_DRAWN = 40;

type Edge = "before" | "after";

function dropBeside(target: LayoutTab, edge: Edge): void {
  const source = dragged.value;
  if (!source || source.tab === target.id) return;
  const rank = rankBeside(layout.value, target, edge);
  const { tab, terminal: id } = source;
  if (tab) editLayout((last) => moveTab(last, tab, rank));
  else void moveTerminal(id, (last) => detach(last, id, rank));
}

export function TabStrip() {
  const tabs = stripTabs.value;
  const current = currentTab.value;
  const at = Math.max(0, tabs.indexOf(current!));
  const first = at - (at % MAX_TABS_DRAWN);
  const drawn = tabs.slice(first, first + MAX_TABS_DRAWN);
  if (!drawn.length) return null;
  return (
    <>
      <TabList
        label="Tabs"
        class="tab-list tab-strip"
        onWheel={(event) => (event.currentTarget.scrollLeft += event.deltaY)}
      >
        {drawn.map((tab) => (
          <Tab key={tab.id} tab={tab} selected={tab === current} />
        ))}
      </TabList>
      {drawn.length < tabs.length && (
        <Button variant="ghost" onClick={() => runAction("palette.terminals")}>
          {tabs.length - drawn.length} more
        </Button>
      )}
    </>
  );
}

/** The empty space after the tabs. What is dropped there becomes the last tab. */
export function StripEnd() {
  const last = () => stripTabs.value.at(-1);
  return (
    <div
      class="strip-end grow"
      onDragOver={(event) => dragged.value && last() && event.preventDefault()}
      onDrop={() => dropBeside(last()!, "after")}
    />
  );
}

function Tab({ tab, selected }: { tab: LayoutTab; selected: boolean }) {
  const ref = useRef<HTMLDivElement>(null);
  const [edge, setEdge] = useState<Edge | null>(null);
  useLayoutEffect(() => {
    if (selected) ref.current?.scrollIntoView({ block: "nearest", inline: "nearest" });
  }, [selected]);
  const panes = terminalsIn(tab.root).flatMap((id) => terminal(id).value ?? []);
  const lastUsed = lastUsedIn(tab);
  const shown = panes.find(({ id }) => id === lastUsed) ?? panes[0];
  if (!shown) return null;
  const close = () => void closeTerminals(panes);
  const closeButton = useClickGuard<HTMLSpanElement>();
  const edgeOf = (event: DragEvent) => (pointerFraction(event).x < 0.5 ? "before" : "after");
  return (
    <div
      ref={ref}
      role="tab"
      aria-selected={selected}
      tabIndex={selected ? 0 : -1}
      title={panes.map(terminalLabel).join("\n")}
      data-tab={tab.id}
      data-drop={(dragged.value && edge) ?? undefined}
      onClick={() => openTab(tab)}
      onDblClick={() => void askName(shown)}
      onAuxClick={(event) => event.button === 1 && close()}
      onKeyDown={(event) => event.key === "Delete" && close()}
      onContextMenu={(event) => showMenu(event, terminalMenu(panes))}
      {...dragSource(shown.id, tab.id)}
      onDragOver={(event) => dragged.value && (event.preventDefault(), setEdge(edgeOf(event)))}
      onDragLeave={() => setEdge(null)}
      onDrop={(event) => (setEdge(null), dropBeside(tab, edgeOf(event)))}
    >
      <StatusIcon terminal={panes.find(({ agent }) => agent?.state === "waiting") ?? shown} />
      <span class="truncate">{terminalLabel(shown)}</span>
      {panes.length > 1 && (
        <span class="tab-panes" role="img" aria-label={`${panes.length} panes`}>
          <Columns2 size={12} />
          {panes.length}
        </span>
      )}
      {panes.some(({ id }) => unreadIds.value.has(id)) && <UnreadDot />}
      <span
        ref={closeButton}
        class="tab-close"
        title="Close"
        aria-hidden="true"
        onClick={(event) => (event.stopPropagation(), close())}
      >
        <X size={13} />
      </span>
    </div>
  );
}
