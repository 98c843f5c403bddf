/** Finds the rows that a user was reading in a rebuilt buffer. Pure. */

export interface Rows {
  length: number;
  text(row: number): string;
}

const MAX_SAMPLE_ROWS = 12;

/**
 * The number to add to a row of `before` to get the same row of `after`, or null if it has left the
 * history. It searches for rows `first` to `last`, upwards, since more output only moves them up.
 */
export function findShift(before: Rows, after: Rows, first: number, last: number): number | null {
  const count = Math.min(last - first + 1, MAX_SAMPLE_ROWS);
  const sample = Array.from({ length: count }, (_, i) => before.text(first + i));
  for (let row = first + after.length - before.length; row >= 0; row--) {
    if (sample.every((text, i) => after.text(row + i) === text)) return row - first;
  }
  return null;
}
