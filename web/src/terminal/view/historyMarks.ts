/**
 * Where the host's segments of history start in one surface. They tie its rows to line numbers,
 * and to the rows of another surface. Pure.
 */
import type { HistoryMark } from "../../protocol/generated";
import type { TrackedRow } from "../xterm/emulator";

export interface Mark {
  segment: number;
  line: number;
  row: number;
}

export class HistoryMarks {
  private readonly tracked: (HistoryMark & { at: TrackedRow })[];

  constructor(
    marks: readonly HistoryMark[] = [],
    private readonly endsInGap = false,
    track: (rowsAboveScreen: number) => TrackedRow = () => ({ row: null }),
  ) {
    this.tracked = marks.map((mark) => ({ ...mark, at: track(mark.rows_above_screen) }));
  }

  /** The row at which old history gives way to the screen's, if the history between is missing. */
  get gap(): number | null {
    return this.endsInGap ? (this.tracked.at(-1)?.at.row ?? null) : null;
  }

  nearest(row: number): Mark | undefined {
    const distance = (mark: Mark): number => Math.abs(mark.row - row);
    return this.held().sort((a, b) => distance(a) - distance(b))[0];
  }

  /** The mark from which to count down to a line, if the surface holds that line. */
  above(line: number): Mark | undefined {
    const mark = this.held().findLast((each) => each.line <= line);
    return mark?.row === this.gap ? undefined : mark;
  }

  /** What to add to `row` to get the same row in `other`. Null if `other` does not hold it. */
  shiftTo(other: HistoryMarks, row: number): number | null {
    const theirs = new Map(other.held().map((mark) => [mark.segment, mark.row]));
    const shared = this.held().filter((mark) => theirs.has(mark.segment));
    const mark = shared.findLast((each) => each.row <= row) ?? shared[0];
    if (!mark) return null;
    const shift = theirs.get(mark.segment)! - mark.row;
    return row + shift >= 0 && row + shift <= (other.gap ?? Infinity) ? shift : null;
  }

  /** Those whose rows have not been dropped. */
  private held(): Mark[] {
    return this.tracked.flatMap(({ segment, line, at: { row } }) =>
      row === null ? [] : [{ segment, line, row }],
    );
  }
}
