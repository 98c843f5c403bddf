/**
 * Picks the rows of a diff that are near the screen. Lines wrap, so each row is measured once it
 * is drawn. What the user is reading stays in place while rows above it load, fold or change.
 */
import type { RefObject } from "preact";
import { useLayoutEffect, useMemo, useRef, useState } from "preact/hooks";
import { useSize } from "../../ui";
import type { DiffRow } from "./policy";

const OVERSCAN_PIXELS = 500;
const LINE_PIXELS = 19;
const FILE_HEADER_PIXELS = 32;
const ESTIMATES = {
  file: FILE_HEADER_PIXELS,
  line: LINE_PIXELS,
  gap: 24,
  note: 27,
  annotation: 50,
};

interface RowPositions {
  rows: readonly DiffRow[];
  /** Where each row begins, and last where they all end. */
  tops: Float64Array;
}

function indexAt({ rows, tops }: RowPositions, pixel: number): number {
  let [low, high] = [0, Math.max(0, rows.length - 1)];
  while (low < high) {
    const middle = (low + high + 1) >> 1;
    if (tops[middle]! <= pixel) low = middle;
    else high = middle - 1;
  }
  return low;
}

/** The scroll position at which `next` shows what `last` showed at `top`. */
function carryPosition(last: RowPositions, next: RowPositions, top: number, room: number): number {
  if (top <= 0) return 0;
  const first = indexAt(last, top);
  const visible = last.rows.slice(first, indexAt(last, top + room) + 1);
  const header = last.rows.findLast((row, index) => index <= first && row.kind === "file");
  for (const row of [...visible.filter(({ kind }) => kind !== "loading"), header]) {
    const now = next.rows.findIndex(({ key }) => key === row?.key);
    if (now >= 0) return top + next.tops[now]! - last.tops[last.rows.indexOf(row!)]!;
  }
  return top;
}

/** `list` holds one element for each of the rows from `start` up to `end`. */
export function useWindowedRows(
  scroller: RefObject<HTMLElement | null>,
  list: RefObject<HTMLElement | null>,
  rows: readonly DiffRow[],
) {
  const { width, height } = useSize(scroller);
  const [, redraw] = useState(0);
  const [measurings, setMeasurings] = useState(0);
  const measured = useMemo(() => new Map<string, number>(), [width]);
  const heightOf = (row: DiffRow) =>
    row.kind === "loading"
      ? row.lineCount * LINE_PIXELS
      : (measured.get(row.key) ?? ESTIMATES[row.kind]);
  const positions = useMemo(() => {
    const tops = new Float64Array(rows.length + 1);
    rows.forEach((row, index) => (tops[index + 1] = tops[index]! + heightOf(row)));
    return { rows, tops };
  }, [rows, measurings, measured]);

  const drawn = useRef<RowPositions>(positions);
  const revealing = useRef<{ key: string; atTop: boolean } | null>(null);
  const scrolled = scroller.current?.scrollTop ?? 0;
  const { tops } = positions;
  let top = scrolled;
  if (drawn.current !== positions) top = carryPosition(drawn.current, positions, top, height);
  const target = revealing.current
    ? rows.findIndex((row) => row.key === revealing.current!.key)
    : -1;
  if (target >= 0) {
    // The file's header covers the top of the list.
    const highest = tops[target]! - (rows[target]!.kind === "file" ? 0 : FILE_HEADER_PIXELS);
    const lowest = tops[target + 1]! - height + LINE_PIXELS;
    top = revealing.current!.atTop ? highest : Math.min(highest, Math.max(top, lowest));
  }
  top = Math.max(0, Math.min(top, tops[rows.length]! - height));
  const start = indexAt(positions, top - OVERSCAN_PIXELS);
  const end = Math.min(rows.length, indexAt(positions, top + height + OVERSCAN_PIXELS) + 1);

  useLayoutEffect(() => {
    drawn.current = positions;
    if (top !== scrolled) scroller.current!.scrollTop = top;
    let changed = false;
    [...list.current!.children].forEach((element, offset) => {
      const [row, actual] = [rows[start + offset]!, element.getBoundingClientRect().height];
      if (!width || row.kind === "loading" || Math.abs(actual - heightOf(row)) < 0.1) return;
      measured.set(row.key, actual);
      changed = true;
    });
    if (changed) setMeasurings(measurings + 1);
    else revealing.current = null;
  });

  return {
    start,
    end,
    isVisible: (index: number) => tops[index + 1]! > top && tops[index]! < top + height,
    /** The index of the row at the top edge. */
    first: indexAt(positions, top + 1),
    top,
    tops,
    pageRows: Math.max(1, Math.floor(height / LINE_PIXELS) - 3),
    onScroll: () => redraw((count) => count + 1),
    reveal(key: string, atTop = false) {
      revealing.current = { key, atTop };
      redraw((count) => count + 1);
    },
  };
}
