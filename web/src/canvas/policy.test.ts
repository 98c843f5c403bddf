import { expect, test } from "vitest";
import type { Box } from "../workspace/layout/geometry";
import {
  bounds,
  fit,
  MAX_ZOOM,
  overlaps,
  placeNew,
  reveal,
  tidy,
  TILE,
  visibleArea,
  zoomAt,
} from "./policy";

const SCREEN = { width: 1200, height: 800 };
const ids = (prefix: string, count: number) => Array.from({ length: count }, (_, n) => prefix + n);
const anyOverlap = (boxes: Box[]) =>
  boxes.some((a) => boxes.some((b) => a !== b && overlaps(a, b)));

test("zooming keeps what is under the pointer in place, within limits", () => {
  const zoomed = zoomAt({ x: 10, y: 20, zoom: 1 }, 300, 200, 0.5);
  expect([zoomed.x + 300 / zoomed.zoom, zoomed.y + 200 / zoomed.zoom]).toEqual([310, 220]);
  expect(zoomAt(zoomed, 0, 0, 99).zoom).toBe(MAX_ZOOM);
});

test.each([1, 7, 200, 1000])("%d tidied tiles overlap nowhere, and all fit", (count) => {
  const boxes = [...tidy([ids("a", count)], new Map()).values()];
  const seen = visibleArea(fit(bounds(boxes), SCREEN), SCREEN);
  expect(boxes).toHaveLength(count);
  expect(anyOverlap(boxes)).toBe(false);
  expect(boxes.every((box) => overlaps(box, seen))).toBe(true);
});

test("tidying keeps sizes, and each group together", () => {
  const big = { x: -900, y: 77, width: 1500, height: 900 };
  const groups = [ids("a", 5), ids("b", 3), ids("c", 4)];
  const tiles = tidy(groups, new Map([["a1", big]]));
  expect(tiles.get("a1")).toMatchObject({ width: 1500, height: 900 });
  expect(anyOverlap(groups.map((group) => bounds(group.map((id) => tiles.get(id)!))))).toBe(false);
});

test("a new tile goes beside its group, and moves no other", () => {
  const tiles = new Map([
    ["a", { x: 0, y: 0, ...TILE }],
    ["b", { x: 5000, y: 0, ...TILE }],
  ]);
  const placed = placeNew([["a"], ["b", "new"]], tiles);
  expect([...placed.keys()]).toEqual(["new"]);
  expect(placed.get("new")!.x).toBeGreaterThanOrEqual(5000);
});

test.each([1, 20])("tiles that come %d at a time never cover another", (step) => {
  let tiles = new Map<string, Box>();
  for (let count = step; count <= 60; count += step) {
    tiles = new Map([...tiles, ...placeNew([ids("a", count), ids("b", count >> 1)], tiles)]);
  }
  expect(tiles.size).toBe(90);
  expect(anyOverlap([...tiles.values()])).toBe(false);
});

test("the camera moves only for a tile that is out of sight", () => {
  const camera = { x: 0, y: 0, zoom: 1 };
  const far = { x: 4000, y: 0, ...TILE };
  expect(reveal(camera, { x: 10, y: 10, ...TILE }, SCREEN)).toBe(camera);
  expect(overlaps(visibleArea(reveal(camera, far, SCREEN), SCREEN), far)).toBe(true);
});
