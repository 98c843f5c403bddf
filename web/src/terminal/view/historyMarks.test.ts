import { expect, test } from "vitest";
import { HistoryMarks } from "./historyMarks";

/** Each segment has 100 lines and 150 rows. The first `dropped` rows have left the surface. */
function marks(first: number, last: number, gap: boolean, dropped = 0): HistoryMarks {
  const list = Array.from({ length: last - first + 1 }, (_, index) => ({
    segment: first + index,
    line: 100 * (first + index),
    rows_above_screen: -150 * index,
  }));
  const track = (above: number) => ({ row: -above < dropped ? null : -above - dropped + 0 });
  return new HistoryMarks(list, gap, track);
}

test.each([
  ["an older window", marks(5, 9, false), marks(3, 7, true), 10, 300],
  ["a newer window", marks(3, 7, true), marks(5, 9, true), 590, -300],
  ["a row above the first mark that is left", marks(5, 9, false, 20), marks(4, 8, true), 0, 170],
  ["a row that the other lacks", marks(3, 7, true), marks(5, 9, true), 10, null],
  ["a row past the other's gap", marks(5, 9, false), marks(3, 7, true), 400, null],
  ["windows far apart", marks(1, 3, true), marks(7, 9, false), 10, null],
])("the shift to %s", (_, from, to, row, shift) => {
  expect(from.shiftTo(to, row)).toBe(shift);
});

test.each([
  [499, undefined],
  [500, 5],
  [699, 6],
  [700, undefined],
])("line %d is counted from segment %s", (line, segment) => {
  expect(marks(5, 7, true).above(line)?.segment).toBe(segment);
});

test("a gap is gone once the rows before it have been dropped", () => {
  expect([0, 300, 301].map((dropped) => marks(5, 7, true, dropped).gap)).toEqual([300, 0, null]);
});
