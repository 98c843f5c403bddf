/** The bar above a terminal: its status, label and folder, and its menu. */
import { Ellipsis, Minimize2 } from "lucide-preact";
import type { ComponentChildren, HTMLAttributes } from "preact";
import { terminalMenu } from "../operations/operations";
import type { Terminal } from "../protocol/generated";
import { Button, IconButton, showMenu } from "../ui";
import { dragSource } from "../widgets/drag";
import {
  FolderAndIntent,
  LifetimeIndicator,
  MutedIndicator,
  PullRequestLink,
  UnreadDot,
} from "../widgets/indicators";
import { Slot } from "../widgets/Slot";
import { StatusIcon } from "../widgets/StatusIcon";
import { unreadIds } from "../workspace/derived";
import { statusOf, terminalLabel } from "../workspace/describe";
import { isPhone } from "../workspace/device";
import { askName } from "../workspace/edits";
import { currentTab, openTerminal, viewMode } from "../workspace/navigation";
import { runAction } from "../workspace/registry";
import { editEntries } from "./editEntries";

interface Props {
  terminal: Terminal;
  handle?: HTMLAttributes<HTMLDivElement>;
  buttons?: ComponentChildren;
}

export function PaneHeader({ terminal, handle, buttons }: Props) {
  const { id, agent, pr, progress } = terminal;
  const menu = (event: Event) =>
    showMenu(event, [
      ...(isPhone.value ? editEntries(id) : []),
      "separator",
      ...terminalMenu([terminal]),
    ]);
  const onControl = (event: Event) => (event.target as Element).closest("button, a");
  const { kind, text } = statusOf(terminal);
  return (
    <div
      class="pane-header row"
      {...(handle ?? dragSource(id))}
      onClick={(event) => onControl(event) ?? openTerminal(id)}
      onDblClick={(event) => onControl(event) ?? void askName(terminal)}
      onContextMenu={menu}
    >
      <StatusIcon terminal={terminal} />
      <span class="pane-name truncate">{terminalLabel(terminal)}</span>
      {unreadIds.value.has(id) && <UnreadDot />}
      {agent && terminal.running && (
        <span class="pane-state" data-status={kind} title={agent.limit?.text || text}>
          {kind === "waiting" ? "Needs you" : text}
        </span>
      )}
      <FolderAndIntent class="pane-where" terminal={terminal} />
      <Slot name="pane-header" terminal={terminal} />
      {viewMode.value === "tabs" && currentTab.value?.zoomed === id && (
        <Button variant="ghost" icon={Minimize2} onClick={() => runAction("pane.unzoom")}>
          Zoomed
        </Button>
      )}
      {pr && <PullRequestLink pr={pr} />}
      {terminal.muted && <MutedIndicator />}
      <LifetimeIndicator lifetime={terminal.lifetime} />
      {buttons}
      <IconButton icon={Ellipsis} label="Terminal menu" aria-haspopup="menu" onClick={menu} />
      {progress && (
        <span
          class="pane-progress"
          data-state={progress.state}
          style={{ width: `${progress.percent ?? 100}%` }}
        />
      )}
    </div>
  );
}
