/** The panel under a terminal that holds its children. */
import { ChevronDown, ChevronUp, Ellipsis, Plus } from "lucide-preact";
import type { ComponentChildren } from "preact";
import { useRef } from "preact/hooks";
import { terminal } from "../link";
import { terminalMenu } from "../operations/operations";
import type { Terminal } from "../protocol/generated";
import { attempt, IconButton, showMenu, Splitter, TabList, useDraft, useSize } from "../ui";
import { dragSource } from "../widgets/drag";
import { UnreadDot } from "../widgets/indicators";
import { StatusIcon } from "../widgets/StatusIcon";
import { unreadIds } from "../workspace/derived";
import { terminalLabel } from "../workspace/describe";
import { newChild } from "../workspace/layout/arrange";
import { childrenOf } from "../workspace/layout/store";
import { activeId, openTerminal } from "../workspace/navigation";
import { changeSubPanel, DEFAULT_SUB_PANEL } from "../workspace/panels";
import { Pane } from "./Pane";

const MIN_PIXELS = 90;

export function WithSubPanel(props: { id: string; tab: string; children: ComponentChildren }) {
  const ref = useRef<HTMLDivElement>(null);
  const { height } = useSize(ref);
  const parent = terminal(props.id).value;
  const childTerminals = childrenOf(props.id).flatMap((id) => terminal(id).value ?? []);
  return (
    <div ref={ref} class="family">
      {props.children}
      {parent && childTerminals.length > 0 && height > 0 && (
        <SubPanel parent={parent} childTerminals={childTerminals} tab={props.tab} height={height} />
      )}
    </div>
  );
}

function SubPanel(props: {
  parent: Terminal;
  childTerminals: Terminal[];
  tab: string;
  height: number;
}) {
  const { parent, childTerminals, height } = props;
  const panel = parent.sub_panel ?? DEFAULT_SUB_PANEL;
  const [share, setShare] = useDraft(panel.share);
  const inUse = childTerminals.find(({ id }) => id === activeId.value);
  const shown =
    inUse ?? childTerminals.find(({ id }) => id === panel.active_id) ?? childTerminals[0]!;
  const open = panel.open || !!inUse;
  const toggle = () => {
    openTerminal(open ? parent.id : shown.id);
    if (open) void changeSubPanel(parent.id, { open: false });
  };
  const store = async (pixels: number) => {
    setShare(pixels / height);
    if (!(await changeSubPanel(parent.id, { share: pixels / height }))) setShare(null);
  };
  return (
    <>
      {open && (
        <Splitter
          label="Child panel size"
          orientation="horizontal"
          after
          value={share * height}
          min={MIN_PIXELS}
          max={Math.max(MIN_PIXELS, height - MIN_PIXELS)}
          onMove={(pixels) => setShare(pixels / height)}
          onDone={(pixels) => void store(pixels)}
        />
      )}
      <div
        class="sub-panel"
        data-open={open || undefined}
        style={{ height: open ? `${Math.round(share * height)}px` : undefined }}
      >
        <div class="pane-header row">
          <TabList label="Child terminals">
            {childTerminals.map((child) => (
              <div
                key={child.id}
                role="tab"
                aria-selected={open && child === shown}
                tabIndex={child === shown ? 0 : -1}
                onClick={() => openTerminal(child.id)}
                onContextMenu={(event) => showMenu(event, terminalMenu([child]))}
                {...dragSource(child.id)}
              >
                <StatusIcon terminal={child} />
                <span class="truncate">{terminalLabel(child)}</span>
                {unreadIds.value.has(child.id) && <UnreadDot />}
              </div>
            ))}
          </TabList>
          <IconButton
            icon={Plus}
            label="New child terminal"
            onClick={() => void attempt(newChild(parent))}
          />
          <span class="grow" />
          <IconButton
            icon={open ? ChevronDown : ChevronUp}
            label={open ? "Hide child terminals" : "Show child terminals"}
            onClick={toggle}
          />
          <IconButton
            icon={Ellipsis}
            label="Child terminal menu"
            onClick={(event) => showMenu(event, terminalMenu([shown]))}
          />
        </div>
        {open && <Pane id={shown.id} tab={props.tab} headless />}
      </div>
    </>
  );
}
