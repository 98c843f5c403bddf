/** A terminal with its header and its marks, wherever it shows. */
import type { ComponentChildren, HTMLAttributes } from "preact";
import { terminalLabel } from "../app/describe";
import { wakeTerminals } from "../app/lifecycle";
import { activate, activeId } from "../app/navigation";
import { paletteOf } from "../app/theme";
import { terminal as terminalSignal } from "../link";
import { TerminalPane, type PaneProps } from "../terminal";
import { Boundary } from "../ui";
import { PaneHeader } from "./PaneHeader";
import { PaneMark } from "./PaneMark";
import "./panes.css";

interface Props extends PaneProps {
  /** Makes the header a handle that moves the pane's box, in place of one that docks it. */
  handle?: HTMLAttributes<HTMLDivElement>;
  /** More buttons for the header. */
  buttons?: ComponentChildren;
  /** Something else already names it. */
  headless?: boolean;
  /** Shown in place of the live view. */
  children?: ComponentChildren;
}

export function Pane({ handle, buttons, headless, children, ...view }: Props) {
  const terminal = terminalSignal(view.id).value;
  if (!terminal) return null;
  const { background } = paletteOf(terminal);
  const wakeOnEnter = (event: KeyboardEvent) => {
    const inView = (event.target as Element).closest(".xterm");
    if (event.key !== "Enter" || terminal.running || !inView) return;
    event.preventDefault();
    event.stopPropagation();
    void wakeTerminals([terminal]);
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
      <div class="pane-body" style={{ background }} onKeyDownCapture={wakeOnEnter}>
        <Boundary>{children ?? <TerminalPane key={view.id} {...view} />}</Boundary>
        <PaneMark terminal={terminal} />
      </div>
    </div>
  );
}
