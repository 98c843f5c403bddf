/** Every terminal as a tile on a plane. Only the visible tiles are drawn. */
import { useLayoutEffect, useRef } from "preact/hooks";
import { collection, connection } from "../link";
import { focusTerminal } from "../terminal";
import { Button, trackDrag, useSize } from "../ui";
import { ActionButton } from "../widgets/ActionButton";
import { DIRECTIONS } from "../workspace/layout/geometry";
import { activeId, openRequest, openTerminal } from "../workspace/navigation";
import { runAction } from "../workspace/registry";
import "./canvas.css";
import { followPinches } from "./pinch";
import { overlaps, pan, visibleArea, zoomAt } from "./policy";
import { camera, fitAll, placeNewTiles, previewing, showTile, tiles, viewport } from "./state";
import { Tile } from "./Tile";

const KEY_PAN_PIXELS = 120;
const WHEEL_LINE_PIXELS = 16;
const KEYS: Record<string, string> = {
  "+": "canvas.zoom_in",
  "=": "canvas.zoom_in",
  "-": "canvas.zoom_out",
  "0": "canvas.fit",
  "1": "canvas.actual_size",
};

/** The wheel pans, or zooms with Ctrl or a pinch. Over the focused terminal, it scrolls that. */
function onWheel(event: WheelEvent & { currentTarget: HTMLElement }): void {
  const zooming = event.ctrlKey || event.metaKey;
  if (!zooming && (event.target as Element).closest(".pane-body:focus-within")) return;
  event.preventDefault();
  event.stopPropagation();
  const unit = event.deltaMode ? WHEEL_LINE_PIXELS : 1;
  const [dx, dy] = [event.deltaX * unit, event.deltaY * unit];
  const { left, top } = event.currentTarget.getBoundingClientRect();
  const factor = Math.exp(-Math.max(-25, Math.min(25, dy)) / 100);
  camera.value = zooming
    ? zoomAt(camera.value, event.x - left, event.y - top, camera.value.zoom * factor)
    : pan(camera.value, dx, dy);
}

function onPointerDown(event: PointerEvent): void {
  if (event.button > 1 || (event.target as Element).closest(".pane, .canvas-controls")) return;
  const start = camera.value;
  trackDrag(event, (dx, dy) => (camera.value = pan(start, -dx, -dy)));
}

function onKeyDown(event: KeyboardEvent): void {
  if (event.target !== event.currentTarget || event.ctrlKey || event.metaKey || event.altKey)
    return;
  const arrow = DIRECTIONS.find(({ key }) => key === event.key);
  if (arrow && event.shiftKey) {
    camera.value = pan(camera.value, arrow.dx * KEY_PAN_PIXELS, arrow.dy * KEY_PAN_PIXELS);
  } else if (arrow) runAction(`canvas.focus_${arrow.word}`);
  else if (event.key === "Enter") openTerminal(activeId.value!);
  else if (KEYS[event.key]) runAction(KEYS[event.key]!);
  else return;
  event.preventDefault();
}

export function Canvas() {
  const ref = useRef<HTMLDivElement>(null);
  const size = useSize(ref);
  const authored = collection("authored").value;
  const online = connection.value === "online";
  const handled = useRef(openRequest.peek());
  useLayoutEffect(() => followPinches(ref.current!), []);
  useLayoutEffect(() => void (online && placeNewTiles()), [authored, online]);
  useLayoutEffect(() => {
    viewport.value = size;
    if (!size.width || camera.peek().zoom) return;
    fitAll();
    if (!previewing.peek()) focusTerminal(activeId.peek()!);
  }, [size]);
  useLayoutEffect(() => {
    const wanted = openRequest.value;
    if (!wanted || wanted === handled.current || !size.width || !tiles.value.has(wanted.id)) return;
    handled.current = wanted;
    showTile(wanted.id, true);
  }, [openRequest.value, size, tiles.value]);
  useLayoutEffect(() => {
    if (previewing.value && document.activeElement === document.body) ref.current!.focus();
  }, [previewing.value]);

  const { x, y, zoom } = camera.value;
  const seen = visibleArea(camera.value, size);
  const shown = zoom && size.width ? [...tiles.value].filter(([, box]) => overlaps(box, seen)) : [];
  const [left, top] = [Math.round(-x * zoom), Math.round(-y * zoom)];
  // The `--zoom` property changes in coarse steps, because each change restyles every tile.
  const coarseZoom = 1.25 ** Math.round(Math.log(zoom || 1) / Math.log(1.25));
  return (
    <div
      ref={ref}
      class="canvas"
      role="group"
      aria-label="Canvas"
      tabIndex={0}
      data-zoom={zoom.toFixed(2)}
      onWheelCapture={onWheel}
      onPointerDown={onPointerDown}
      onKeyDown={onKeyDown}
    >
      <div
        class="canvas-plane"
        style={{ transform: `translate(${left}px, ${top}px) scale(${zoom})`, "--zoom": coarseZoom }}
      >
        {shown.map(([id, box]) => (
          <Tile key={id} id={id} box={box} />
        ))}
      </div>
      {size.width > 0 && !shown.length && (
        <div class="canvas-controls canvas-lost">
          <Button variant="ghost" onClick={fitAll}>
            No tile is in sight. Show them all
          </Button>
        </div>
      )}
      <div class="canvas-controls row">
        <ActionButton id="canvas.tidy" />
        <ActionButton id="canvas.fit" />
        <ActionButton id="canvas.zoom_out" />
        <Button variant="ghost" title="Actual size" onClick={() => runAction("canvas.actual_size")}>
          {Math.round(zoom * 100)}%
        </Button>
        <ActionButton id="canvas.zoom_in" />
      </div>
    </div>
  );
}
