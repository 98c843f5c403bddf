/** One terminal on the canvas: a live pane, or a preview when zoomed far out. */
import { CloudOff } from "lucide-preact";
import { moveHandle, ResizeHandles, type MovableWindow } from "../layout/ResizeHandles";
import { boxStyle } from "../layout/Splits";
import { reachable, terminal as terminalSignal } from "../link";
import { terminalMenu } from "../operations/operations";
import { Pane } from "../panes/Pane";
import { TerminalPreview } from "../terminal";
import { showMenu } from "../ui";
import { FolderAndIntent, UnreadDot } from "../widgets/indicators";
import { StatusIcon } from "../widgets/StatusIcon";
import { folderLabel, hostName, unreadIds } from "../workspace/derived";
import { statusOf, terminalLabel } from "../workspace/describe";
import type { Box } from "../workspace/layout/geometry";
import { activate, activeId, openTerminal } from "../workspace/navigation";
import { paletteOf } from "../workspace/theme";
import { camera, draftTiles, previewing, saveTiles } from "./state";

export function Tile({ id, box }: { id: string; box: Box }) {
  const movable: MovableWindow = {
    box,
    zoom: () => camera.peek().zoom,
    onMove: (next) => draftTiles(new Map([[id, next]])),
    onDone: (next) => void saveTiles(new Map([[id, next]])),
  };
  const handle = moveHandle(movable);
  return (
    <div class="tile window" data-tile={id} style={boxStyle(box)}>
      {previewing.value ? (
        <Preview id={id} handle={handle} />
      ) : (
        <Pane id={id} tab={id} placement="tile" handle={handle} />
      )}
      <ResizeHandles movable={movable} active={activeId.value === id} />
    </div>
  );
}

function Preview({ id, handle }: { id: string; handle: ReturnType<typeof moveHandle> }) {
  const terminal = terminalSignal(id).value;
  if (!terminal) return null;
  const [label, status] = [terminalLabel(terminal), statusOf(terminal)];
  const away = reachable(terminal.location)
    ? null
    : `${hostName(terminal.location)} is unreachable`;
  return (
    <div
      class="tile-preview"
      role="img"
      aria-label={`${label}: ${away ?? status.text}`}
      title={[label, folderLabel(terminal), away ?? status.text].join("\n")}
      data-status={status.kind}
      data-unreachable={away !== null || undefined}
      data-active={activeId.value === id || undefined}
      style={{ background: paletteOf(terminal).background }}
      {...handle}
      onClick={() => activate(id)}
      onDblClick={() => openTerminal(id)}
      onContextMenu={(event) => showMenu(event, terminalMenu([terminal]))}
    >
      <div class="tile-label row">
        {away ? <CloudOff /> : <StatusIcon terminal={terminal} />}
        <span class="truncate tile-name">{label}</span>
        <FolderAndIntent terminal={terminal} />
        {unreadIds.value.has(id) && <UnreadDot />}
      </div>
      <div class="tile-screen">
        <TerminalPreview id={id} />
      </div>
    </div>
  );
}
