/** The canvas's state: the tiles, which the hub stores, and this browser's camera. */
import { computed, signal } from "@preact/signals";
import { call, collection, settings } from "../link";
import { attempt, toast } from "../ui";
import { grouping } from "../workspace/derived";
import type { Box } from "../workspace/layout/geometry";
import { persistedSignal, waitUntil } from "../workspace/signals";
import { bounds, fit, placeNew, reveal, tidy, zoomAt, type Camera, type Extent } from "./policy";

/** A zoom of 0 means that the canvas has never been opened in this browser. */
export const camera = persistedSignal<Camera>("camera", { x: 0, y: 0, zoom: 0 });
export const viewport = signal<Extent>({ width: 0, height: 0 });
/** Tiles that are being dragged, or that the hub has not yet stored. */
const drafts = signal<ReadonlyMap<string, Box>>(new Map());

const previewBelow = () => settings.value.workspace.canvas_preview_below_zoom;
export const previewing = computed(() => camera.value.zoom < previewBelow());

export const tiles = computed(() => {
  const found = new Map<string, Box>();
  for (const { id, canvas_layout } of collection("authored").value.values()) {
    const tile = drafts.value.get(id) ?? canvas_layout;
    if (tile) found.set(id, tile);
  }
  return found;
});

const groups = () => grouping.value.groups.map(({ terminals }) => terminals.map(({ id }) => id));

export function draftTiles(boxes: ReadonlyMap<string, Box>): void {
  drafts.value = new Map([...drafts.peek(), ...boxes]);
}

async function saveTile(id: string, box: Box): Promise<void> {
  const stored = () => JSON.stringify(collection("authored").value.get(id)?.canvas_layout);
  const before = stored();
  const { canvas_layout } = await call("terminal.update", { terminal: id, canvas_layout: box });
  await waitUntil(() => stored() !== before || stored() === JSON.stringify(canvas_layout));
}

export async function saveTiles(boxes: ReadonlyMap<string, Box>): Promise<void> {
  draftTiles(boxes);
  await attempt(Promise.all([...boxes].map(([id, box]) => saveTile(id, box))));
  drafts.value = new Map([...drafts.peek()].filter(([id, box]) => boxes.get(id) !== box));
}

/** Gives each new terminal a tile, and saves it so that it stays put when others come and go. */
export function placeNewTiles(): void {
  const placed = placeNew(groups(), tiles.value);
  if (placed.size) void saveTiles(placed);
}

export function fitAll(): void {
  camera.value = fit(bounds([...tiles.value.values()]), viewport.value);
}

export function tidyAll(): Promise<void> {
  const before = { tiles: tiles.value, camera: camera.value };
  const undo = () => {
    camera.value = before.camera;
    return saveTiles(new Map([...before.tiles].filter(([id]) => tiles.value.has(id))));
  };
  const stored = saveTiles(tidy(groups(), tiles.value));
  fitAll();
  toast("Tiles were tidied", { action: { label: "Undo", run: undo } });
  return stored;
}

export function zoomTo(zoom: number): void {
  camera.value = zoomAt(camera.value, viewport.value.width / 2, viewport.value.height / 2, zoom);
}

/** Brings a tile into view. With `live`, also zooms in until it is a live pane, not a preview. */
export function showTile(id: string, live: boolean): void {
  const tile = tiles.value.get(id);
  if (!tile) return;
  if (!live || !previewing.value) camera.value = reveal(camera.value, tile, viewport.value);
  else {
    camera.value = fit(tile, viewport.value);
    if (previewing.value) zoomTo(previewBelow());
  }
}
