/** One terminal on the canvas: a live pane, or from far away a preview. */
import { Grips, moveHandle, type Movable } from "../layout/ResizeHandles";
import { boxStyle } from "../layout/Splits";
import { terminal as terminalSignal } from "../link";
import { terminalMenu } from "../operations/operations";
import { Pane } from "../panes/Pane";
import { TerminalPreview } from "../terminal";
import { showMenu } from "../ui";
import { UnreadMark, Where } from "../widgets/indicators";
import { StatusIcon } from "../widgets/StatusIcon";
import { unread, whereIs } from "../workspace/derived";
import { statusOf, terminalLabel } from "../workspace/describe";
import type { Box } from "../workspace/layout/geometry";
import { activate, activeId, openTerminal } from "../workspace/navigation";
import { paletteOf } from "../workspace/theme";
import { camera, draft, previewing, store } from "./state";

export function Tile({ id, box }: { id: string; box: Box }) {
  const movable: Movable = {
    box,
    zoom: () => camera.peek().zoom,
    onMove: (next) => draft(new Map([[id, next]])),
    onDone: (next) => void store(new Map([[id, next]])),
  };
  const handle = moveHandle(movable);
  return (
    <div class="tile window" data-tile={id} style={boxStyle(box)}>
      {previewing.value ? (
        <Preview id={id} handle={handle} />
      ) : (
        <Pane id={id} tab={id} placement="tile" handle={handle} />
      )}
      <Grips movable={movable} active={activeId.value === id} />
    </div>
  );
}

function Preview({ id, handle }: { id: string; handle: ReturnType<typeof moveHandle> }) {
  const terminal = terminalSignal(id).value;
  if (!terminal) return null;
  const [label, status] = [terminalLabel(terminal), statusOf(terminal)];
  return (
    <div
      class="tile-preview"
      role="img"
      aria-label={`${label}: ${status.text}`}
      title={[label, whereIs(terminal), status.text].join("\n")}
      data-status={status.kind}
      data-active={activeId.value === id || undefined}
      style={{ background: paletteOf(terminal).background }}
      {...handle}
      onClick={() => activate(id)}
      onDblClick={() => openTerminal(id)}
      onContextMenu={(event) => showMenu(event, terminalMenu([terminal]))}
    >
      <div class="tile-label row">
        <StatusIcon terminal={terminal} />
        <span class="truncate tile-name">{label}</span>
        <Where terminal={terminal} />
        {unread.value.has(id) && <UnreadMark />}
      </div>
      <div class="tile-screen">
        <TerminalPreview id={id} />
      </div>
    </div>
  );
}
