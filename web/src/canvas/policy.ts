/** The canvas's geometry: what is visible, and where tiles go. Pure. */
import type { Box } from "../workspace/layout/geometry";

export interface Extent {
  width: number;
  height: number;
}

/** (x, y) is the point of the canvas that is at the top left of the screen. */
export interface Camera {
  x: number;
  y: number;
  zoom: number;
}

const MIN_ZOOM = 0.03;
export const MAX_ZOOM = 2;
export const TILE: Extent = { width: 720, height: 440 };
const TILE_GAP = 24;
const GROUP_GAP = 120;
/** The margin, in screen pixels, that `fit` leaves. */
const MARGIN = 32;
/** Up to this many new tiles each go beside their group. More are laid out below the others. */
const FEW_TILES = 8;

const clampZoom = (zoom: number, most = MAX_ZOOM) => Math.max(MIN_ZOOM, Math.min(most, zoom));

export function visibleArea({ x, y, zoom }: Camera, screen: Extent): Box {
  return { x, y, width: screen.width / zoom, height: screen.height / zoom };
}

export function overlaps(a: Box, b: Box): boolean {
  return a.x < b.x + b.width && b.x < a.x + a.width && a.y < b.y + b.height && b.y < a.y + a.height;
}

export function bounds(boxes: readonly Box[]): Box {
  if (!boxes.length) return { x: 0, y: 0, width: 0, height: 0 };
  const x = Math.min(...boxes.map((box) => box.x));
  const y = Math.min(...boxes.map((box) => box.y));
  const width = Math.max(...boxes.map((box) => box.x + box.width)) - x;
  return { x, y, width, height: Math.max(...boxes.map((box) => box.y + box.height)) - y };
}

export function pan({ x, y, zoom }: Camera, dx: number, dy: number): Camera {
  return { x: x + dx / zoom, y: y + dy / zoom, zoom };
}

/** Zoom, keeping in place what is under the screen's point (x, y). */
export function zoomAt(camera: Camera, x: number, y: number, zoom: number): Camera {
  return pan({ ...pan(camera, x, y), zoom: clampZoom(zoom) }, -x, -y);
}

export function centre(box: Box, screen: Extent, zoom: number): Camera {
  const middle = { x: box.x + box.width / 2, y: box.y + box.height / 2, zoom };
  return pan(middle, -screen.width / 2, -screen.height / 2);
}

/** Show all of `box`, at no more than its real size. */
export function fit(box: Box, screen: Extent): Camera {
  const [across, down] = [screen.width - 2 * MARGIN, screen.height - 2 * MARGIN];
  return centre(box, screen, clampZoom(Math.min(across / box.width, down / box.height), 1));
}

/** Centres the camera on `box`, unless the middle of the box is already visible. */
export function reveal(camera: Camera, box: Box, screen: Extent): Camera {
  const middle = { x: box.x + box.width / 2, y: box.y + box.height / 2, width: 1, height: 1 };
  return overlaps(visibleArea(camera, screen), middle) ? camera : centre(box, screen, camera.zoom);
}

/** Places things in rows, in order, so that together they are about twice as wide as tall. */
function packInRows<T extends Extent>(things: readonly T[], gap: number): (T & Box)[] {
  const area = things.reduce((sum, { width, height }) => sum + (width + gap) * (height + gap), 0);
  const rowWidth = Math.sqrt(area * 2);
  let [x, y, rowHeight] = [0, 0, 0];
  return things.map((thing) => {
    if (x > 0 && x + thing.width / 2 > rowWidth) [x, y, rowHeight] = [0, y + rowHeight + gap, 0];
    const placed = { ...thing, x, y };
    x += thing.width + gap;
    rowHeight = Math.max(rowHeight, thing.height);
    return placed;
  });
}

/** Lays out each group of ids as one block of tiles. Tiles keep their sizes. */
export function tidy(
  groups: readonly (readonly string[])[],
  tiles: ReadonlyMap<string, Box>,
  origin = { x: 0, y: 0 },
): Map<string, Box> {
  const blocks = groups
    .filter((ids) => ids.length)
    .map((ids) => {
      const members = packInRows(
        ids.map((id) => ({ id, ...(tiles.get(id) ?? TILE) })),
        TILE_GAP,
      );
      return { ...bounds(members), members };
    });
  return new Map(
    packInRows(blocks, GROUP_GAP).flatMap((block) =>
      block.members.map(({ id, x, y, width, height }) => [
        id,
        { x: origin.x + block.x + x, y: origin.y + block.y + y, width, height },
      ]),
    ),
  );
}

/** The free spot beside a tile that keeps `near` most compact. */
function spotBeside(near: readonly Box[], all: readonly Box[]): Box | undefined {
  const around = bounds(near);
  const spread = (spot: Box) => {
    const { width, height } = bounds([around, spot]);
    return Math.max(width / TILE.width, height / TILE.height) + height / 1e6;
  };
  return near
    .flatMap(({ x, y, width, height }) => [
      { x: x + width + TILE_GAP, y, ...TILE },
      { x, y: y + height + TILE_GAP, ...TILE },
    ])
    .sort((a, b) => spread(a) - spread(b))
    .find((spot) => !all.some((tile) => overlaps(tile, spot)));
}

/** Places the ids that have no tile yet: beside their group, without covering another tile. */
export function placeNew(
  groups: readonly (readonly string[])[],
  tiles: ReadonlyMap<string, Box>,
): Map<string, Box> {
  const missing = groups.map((ids) => ids.filter((id) => !tiles.has(id)));
  const all = [...tiles.values()];
  if (!all.length || missing.flat().length > FEW_TILES) {
    const { x, y, height } = bounds(all);
    return tidy(missing, tiles, { x, y: all.length ? y + height + GROUP_GAP : 0 });
  }
  const placed = new Map<string, Box>();
  groups.forEach((ids, index) => {
    for (const id of missing[index]!) {
      const group = ids.flatMap((other) => tiles.get(other) ?? placed.get(other) ?? []);
      const spot = spotBeside(group, all) ?? spotBeside(all, all)!;
      placed.set(id, spot);
      all.push(spot);
    }
  });
  return placed;
}
