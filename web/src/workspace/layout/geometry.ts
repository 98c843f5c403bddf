/** The rectangles of panes and windows: their positions, neighbours and resizing. Pure. */
import type { LayoutPane, LayoutSplit } from "../../protocol/generated";

export type PaneTree = LayoutPane | LayoutSplit;
export type BoxSide = "left" | "right" | "top" | "bottom";
/** The branches that lead from a tab's root to one of its splits. */
export type SplitPath = readonly ("first" | "second")[];
export interface Box {
  x: number;
  y: number;
  width: number;
  height: number;
}

export const UNIT_BOX: Box = { x: 0, y: 0, width: 1, height: 1 };
const MIN_BOX_SIZE = { width: 260, height: 140 };

export const DIRECTIONS = [
  { side: "left", key: "ArrowLeft", word: "left", size: "narrower", dx: -1, dy: 0 },
  { side: "right", key: "ArrowRight", word: "right", size: "wider", dx: 1, dy: 0 },
  { side: "top", key: "ArrowUp", word: "up", size: "shorter", dx: 0, dy: -1 },
  { side: "bottom", key: "ArrowDown", word: "down", size: "taller", dx: 0, dy: 1 },
] as const;

export interface Geometry {
  panes: { terminal: string; box: Box }[];
  /** `box` is that of the whole split. */
  splits: { path: SplitPath; split: LayoutSplit; box: Box }[];
}

export function geometry(tree: PaneTree, box: Box, path: SplitPath = []): Geometry {
  if (tree.type === "pane") return { panes: [{ terminal: tree.terminal, box }], splits: [] };
  const [start, length] =
    tree.direction === "row" ? (["x", "width"] as const) : (["y", "height"] as const);
  const cut = box[length] * tree.share;
  const first = geometry(tree.first, { ...box, [length]: cut }, [...path, "first"]);
  const rest = { ...box, [start]: box[start] + cut, [length]: box[length] - cut };
  const second = geometry(tree.second, rest, [...path, "second"]);
  return {
    panes: [...first.panes, ...second.panes],
    splits: [{ path, split: tree, box }, ...first.splits, ...second.splits],
  };
}

/** The nearest of `others` on the given side of `from`. Those in its row or column come first. */
export function neighbour<T extends { box: Box }>(
  from: Box,
  others: readonly T[],
  side: BoxSide,
): T | undefined {
  const sideways = side === "left" || side === "right";
  const sign = side === "left" || side === "top" ? -1 : 1;
  const spans = (box: Box) => {
    const [x, y] = [[box.x, box.x + box.width] as const, [box.y, box.y + box.height] as const];
    const [along, across] = sideways ? [x, y] : [y, x];
    const [near, far] = along.map((edge) => edge * sign).sort((a, b) => a - b) as [number, number];
    return { near, far, low: across[0], high: across[1] };
  };
  const own = spans(from);
  const cost = ({ box }: T) => {
    const other = spans(box);
    if (other.near < (own.near + own.far) / 2 || other.far < own.far + 1e-6) return Infinity;
    const inLine = Math.min(own.high, other.high) - Math.max(own.low, other.low) > 1e-6;
    const offset = Math.abs(other.low - own.low);
    return other.near - own.far + (inLine ? offset / 1000 : 1e6 + offset);
  };
  return others.filter((one) => cost(one) < Infinity).sort((a, b) => cost(a) - cost(b))[0];
}

/** Where a drop at (x, y), each from 0 to 1 across a pane, puts the dragged terminal. */
export function dropZone(x: number, y: number): BoxSide | "centre" {
  const distances = { left: x, right: 1 - x, top: y, bottom: 1 - y };
  const [side, distance] = Object.entries(distances).sort((a, b) => a[1] - b[1])[0]!;
  return distance > 0.33 ? "centre" : (side as BoxSide);
}

/** Moves the edges named by compass letters, such as `se`. With `nsew`, the whole box moves. */
export function moveEdges(box: Box, edges: string, dx: number, dy: number): Box {
  const along = (start: number, length: number, by: number, least: number, [near, far]: string) => {
    const [atNear, atFar] = [edges.includes(near!), edges.includes(far!)];
    if (atNear === atFar) return [atNear ? start + by : start, length] as const;
    const next = Math.max(least, atFar ? length + by : length - by);
    return [atFar ? start : start + length - next, next] as const;
  };
  const [x, width] = along(box.x, box.width, dx, MIN_BOX_SIZE.width, "we");
  const [y, height] = along(box.y, box.height, dy, MIN_BOX_SIZE.height, "ns");
  return { x, y, width, height };
}

/** Moves and shrinks a box, given in fractions of an area, until it is inside that area. */
export function clampToArea(box: Box): Box {
  const [width, height] = [Math.min(1, box.width), Math.min(1, box.height)];
  const within = (start: number, length: number) => Math.max(0, Math.min(1 - length, start));
  return { x: within(box.x, width), y: within(box.y, height), width, height };
}
