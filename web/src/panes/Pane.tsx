/** A terminal's view with its header and its overlay, in a tab, a tile or a sub-panel. */
import type { ComponentChildren, HTMLAttributes } from "preact";
import { terminal as terminalSignal } from "../link";
import { terminalMenu } from "../operations/operations";
import { TerminalPane, viewActions, type PaneProps } from "../terminal";
import { ErrorBoundary, showMenu } from "../ui";
import { terminalLabel } from "../workspace/describe";
import { wakeInPane } from "../workspace/lifecycle";
import { activate, activeId } from "../workspace/navigation";
import { paletteOf } from "../workspace/theme";
import { editEntries } from "./editEntries";
import { PaneHeader } from "./PaneHeader";
import { PaneOverlay } from "./PaneOverlay";
import "./panes.css";

interface Props extends PaneProps {
  /** Props that make dragging the header move a window. Without them, dragging docks the pane. */
  handle?: HTMLAttributes<HTMLDivElement>;
  /** More buttons for the header. */
  buttons?: ComponentChildren;
  /** Leaves out the header, where a tab already names the terminal. */
  headless?: boolean;
}

export function Pane({ handle, buttons, headless, ...view }: Props) {
  const terminal = terminalSignal(view.id).value;
  if (!terminal) return null;
  const { background } = paletteOf(terminal);
  const wakeOnEnter = (event: KeyboardEvent) => {
    const inView = (event.target as Element).closest(".xterm");
    if (event.key !== "Enter" || terminal.running || !inView) return;
    if (viewActions(view.id).inCopyMode()) return;
    event.preventDefault();
    event.stopPropagation();
    void wakeInPane(terminal);
  };
  return (
    <div
      class="pane"
      role="group"
      aria-label={terminalLabel(terminal)}
      data-pane={view.id}
      data-active={activeId.value === view.id || undefined}
      onFocusIn={() => activate(view.id)}
    >
      {!headless && <PaneHeader terminal={terminal} handle={handle} buttons={buttons} />}
      <div
        class="pane-body"
        style={{ background }}
        onKeyDownCapture={wakeOnEnter}
        onContextMenu={(event) =>
          event.defaultPrevented ||
          showMenu(event, [...editEntries(view.id), "separator", ...terminalMenu([terminal])])
        }
      >
        <ErrorBoundary>
          <TerminalPane key={view.id} {...view}>
            <PaneOverlay terminal={terminal} />
          </TerminalPane>
        </ErrorBoundary>
      </div>
    </div>
  );
}
