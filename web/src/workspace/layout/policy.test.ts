import { describe, expect, test } from "vitest";
import type { Layout } from "../../protocol/generated";
import {
  clampToArea,
  dropZone,
  geometry,
  moveEdges,
  neighbour,
  UNIT_BOX,
  type PaneTree,
} from "./geometry";
import * as policy from "./policy";
import { dock, tabOf, terminalsIn, withImpliedTabs, withoutImpliedTabs } from "./policy";

const IDS = ["a", "b", "c", "d", "e"];
const born = (ids: string[]) => new Map(ids.map((id) => [id, IDS.indexOf(id) + 1]));
const whole = (layout: Layout, ids = IDS) => withImpliedTabs(layout, born(ids));
const fresh = whole(policy.EMPTY_LAYOUT);
/** `a` on the left, and `b` over `c` on the right. */
const three = dock(dock(fresh, "b", "a", "right"), "c", "b", "bottom");

const draw = (tree: PaneTree): string =>
  tree.type === "pane"
    ? tree.terminal
    : `(${draw(tree.first)}${tree.direction === "row" ? "|" : "/"}${draw(tree.second)})`;
const shown = (layout: Layout, ids = IDS) =>
  whole(layout, ids)
    .tabs.map(({ root }) => draw(root))
    .join(" ");
const boxes = (layout: Layout) => geometry(tabOf(layout, "a")!.root, UNIT_BOX).panes;
const widths = (layout: Layout) => boxes(layout).map(({ box }) => +box.width.toFixed(2));

test.each([
  ["each terminal starts in its own tab", fresh, "a b c d e"],
  ["docking takes a terminal from its tab", three, "(a|(b/c)) d e"],
  ["docking on the top puts it first", dock(three, "e", "a", "top"), "((e/a)|(b/c)) d"],
  ["docking within a tab leaves no hole", dock(three, "a", "c", "left"), "(b/(a|c)) d e"],
  ["docking on itself does nothing", dock(three, "a", "a", "left"), "(a|(b/c)) d e"],
  ["a swap may cross tabs", policy.swap(three, "c", "e"), "(a|(b/e)) d c"],
  ["a detached pane goes to its rank", policy.detach(three, "a", 4.5), "(b/c) d a e"],
  ["the floating terminal has no tab", policy.floatTerminal(three, "b"), "(a|c) d e"],
  [
    "a second float frees the first",
    policy.floatTerminal(policy.floatTerminal(fresh, "a"), "b"),
    "a c d e",
  ],
  ["gathering makes a grid", policy.arrangeInGrid(three, ["b", "c", "d", "e"]), "a ((b|c)/(d|e))"],
])("%s", (_, layout, expected) => expect(shown(layout)).toBe(expected));

test("a closed terminal is skipped, and finds its place when reopened", () => {
  const stored = withoutImpliedTabs(three, born(IDS));
  expect(shown(stored, ["a", "c"])).toBe("(a|c)");
  expect(shown(stored)).toBe("(a|(b/c)) d e");
});

test("only tabs that were arranged are stored", () => {
  expect(withoutImpliedTabs(fresh, born(IDS)).tabs).toEqual([]);
  expect(withoutImpliedTabs(three, born(IDS)).tabs).toHaveLength(1);
});

test("a tab moved to the end stays before the next new terminal", () => {
  const last = whole(policy.EMPTY_LAYOUT, ["a", "b"]);
  const moved = policy.moveTab(last, "a", policy.rankBeside(last, last.tabs[1]!, "after"));
  expect(shown(moved, ["a", "b", "c"])).toBe("b a c");
});

test("a zoom ends when its pane goes, or when a pane is added", () => {
  const zoomed = policy.zoom(three, "b", true);
  expect(tabOf(zoomed, "a")!.zoomed).toBe("b");
  expect(tabOf(whole(zoomed, ["a", "c"]), "a")!.zoomed).toBeNull();
  expect(tabOf(dock(zoomed, "d", "b", "left"), "a")!.zoomed).toBeNull();
});

test("dividers move within limits, and even out", () => {
  const row = dock(dock(fresh, "b", "a", "right"), "c", "b", "right");
  expect(widths(policy.shiftDivider(row, "c", "row", 0.1))).toEqual([0.5, 0.3, 0.2]);
  expect(widths(policy.shiftDivider(row, "a", "row", 5))).toEqual([0.9, 0.05, 0.05]);
  expect(widths(policy.evenOut(row, "a"))).toEqual([0.33, 0.33, 0.33]);
});

test("after any edits, each terminal is in one place and each tab has its own id", () => {
  let seed = 1;
  const pick = <T>(from: readonly T[]) => from[(seed = (seed * 48271) % 2147483647) % from.length]!;
  const edits: ((layout: Layout) => Layout)[] = [
    (last) => dock(last, pick(IDS), pick(IDS), pick(["left", "right", "top", "bottom"] as const)),
    (last) => policy.swap(last, pick(IDS), pick(IDS)),
    (last) => policy.detach(last, pick(IDS), pick([1, 2, 2.5])),
    (last) => policy.floatTerminal(last, pick(IDS)),
    (last) => policy.arrangeInGrid(last, [...new Set([pick(IDS), pick(IDS), pick(IDS)])]),
  ];
  let layout = fresh;
  for (let step = 0; step < 2000; step++) {
    layout = whole(withoutImpliedTabs(pick(edits)(layout), born(IDS)));
    const placed = layout.tabs.flatMap(({ root }) => terminalsIn(root));
    expect(placed.concat(layout.floating?.terminal ?? []).sort()).toEqual(IDS);
    expect(new Set(layout.tabs.map(({ id }) => id)).size).toBe(layout.tabs.length);
  }
});

describe("geometry", () => {
  test.each([
    ["a", "right", "b"],
    ["c", "left", "a"],
    ["b", "bottom", "c"],
    ["b", "top", undefined],
    ["a", "bottom", undefined],
  ] as const)("from %s toward the %s lies %s", (from, side, expected) => {
    const { box } = boxes(three).find(({ terminal }) => terminal === from)!;
    expect(neighbour(box, boxes(three), side)?.terminal).toBe(expected);
  });

  test.each([
    [0.1, 0.5, "left"],
    [0.6, 0.95, "bottom"],
    [0.5, 0.5, "centre"],
  ])("a drop at %d, %d is %s", (x, y, zone) => expect(dropZone(x, y)).toBe(zone));

  test("a box shrinks to a least size, and its far edge stays", () => {
    const box = { x: 100, y: 100, width: 400, height: 300 };
    expect(moveEdges(box, "w", 900, 50)).toEqual({ ...box, x: 240, width: 260 });
    expect(moveEdges(box, "nsew", 5, -5)).toEqual({ ...box, x: 105, y: 95 });
  });

  test("the floating terminal cannot leave the screen", () => {
    const outside = { x: 0.9, y: -1, width: 0.5, height: 2 };
    expect(clampToArea(outside)).toEqual({ x: 0.5, y: 0, width: 0.5, height: 1 });
  });
});
