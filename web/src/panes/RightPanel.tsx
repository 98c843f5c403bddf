/** The frame of the panel beside the active terminal. Features register its tabs. */
import { X } from "lucide-preact";
import type { RightPanel as Panel, Terminal } from "../protocol/generated";
import { shortcutText } from "../shortcuts/keys";
import { ErrorBoundary, IconButton, Splitter, TabList, useDraft } from "../ui";
import { isPhone } from "../workspace/device";
import { focusActive } from "../workspace/navigation";
import { changeRightPanel } from "../workspace/panels";
import { rightPanelTabs } from "../workspace/registry";

const MIN_WIDTH = 280;
const MIN_TERMINAL_WIDTH = 240;

/** `room` is the width that the panel shares with the terminals. */
export function RightPanel({ terminal, room }: { terminal: Terminal | undefined; room: number }) {
  if (!terminal?.right_panel?.open || !rightPanelTabs.all.value.length) return null;
  return <Frame key={terminal.id} terminal={terminal} panel={terminal.right_panel} room={room} />;
}

function Frame({ terminal, panel, room }: { terminal: Terminal; panel: Panel; room: number }) {
  const tabs = rightPanelTabs.all.value;
  const shown = rightPanelTabs.get(panel.tab) ?? tabs[0]!;
  const [wanted, setWidth] = useDraft(panel.width);
  const max = Math.max(MIN_WIDTH, room - MIN_TERMINAL_WIDTH);
  const width = Math.max(MIN_WIDTH, Math.min(wanted, max));
  const store = async (next: number) => {
    setWidth(next);
    if (!(await changeRightPanel(terminal.id, { width: next }))) setWidth(null);
  };
  const close = () => {
    void changeRightPanel(terminal.id, { open: false });
    if (!isPhone.value) focusActive();
  };
  return (
    <>
      <Splitter
        label="Right panel size"
        orientation="vertical"
        after
        value={width}
        min={MIN_WIDTH}
        max={max}
        onMove={setWidth}
        onDone={(next) => void store(next)}
      />
      <section
        class="right-panel"
        aria-label="Right panel"
        data-area="panel"
        style={{ "--width": `${width}px` }}
      >
        <div class="pane-header row">
          <TabList label="Panel tabs">
            {tabs.map(({ id, title, icon: Icon }) => (
              <button
                key={id}
                type="button"
                role="tab"
                aria-selected={id === shown.id}
                tabIndex={id === shown.id ? 0 : -1}
                onClick={() => void changeRightPanel(terminal.id, { tab: id })}
              >
                {Icon && <Icon size={14} />}
                {title}
              </button>
            ))}
          </TabList>
          <span class="grow" />
          <IconButton
            icon={X}
            label="Close panel"
            hint={shortcutText("panel.right")}
            onClick={close}
          />
        </div>
        <div class="fill" role="tabpanel" aria-label={shown.title}>
          <ErrorBoundary key={shown.id}>
            <shown.component terminal={terminal} />
          </ErrorBoundary>
        </div>
      </section>
    </>
  );
}
