/**
 * Reads a snapshot's hints: private OSC strings, for the state that standard
 * sequences cannot express. They count only in the snapshot that a terminal starts with, so a
 * program that prints one changes nothing.
 * The host writes them in screen/snapshot/paint.py.
 */

import { attributesAt, fill, setPadding } from "./cells";
import type { Grid } from "./grid";
import { previousColumn, printAlone } from "./print";

export class SnapshotHints {
  /** True inside a snapshot, where each character gets its own cell unless a hint joins several. */
  active = false;
  /** True until anything else is parsed. A snapshot can begin only then. */
  fresh = true;
  /**
   * The width of the cell that the last hint announced, or 0 once its first character is printed.
   */
  private width = 0;
  private codePointsLeft = 0;

  constructor(private readonly grid: Grid) {}

  /**
   * Applies one hint. Returns how many following bytes to skip, as meant only for other terminals.
   */
  read(text: string): number {
    const [name, ...rest] = text.split(";");
    const [first = 0, second = 0, third = 0] = rest.map(Number);
    if (name === "begin") this.active ||= this.fresh;
    if (!this.active) return 0;
    const { grid } = this;
    const [line, x] = [grid.row(), previousColumn(grid)];
    switch (name) {
      case "cell":
        [this.codePointsLeft, this.width] = [first, second];
        break;
      case "row":
        Object.assign(line, { wraps: !!first, _isWrapped: !!second, prompt: !!third });
        break;
      case "padding":
        setPadding(line, x, attributesAt(line, x));
        break;
      case "empty":
        line.setCellFromCodepoint(x, 0, 1, attributesAt(line, x));
        break;
      case "tail":
        line.setCellFromCodepoint(x + 1, 0, 0, grid.pen);
        break;
      case "erased":
        fill(line, x, x + 1, grid.pen.blank);
        break;
      case "cursor":
        grid.place(first, second);
        grid.pendingWrap = !!third;
        break;
      case "unshift":
        grid.charsets = { ...grid.charsets, once: -1 };
        break;
      case "end":
        this.active = false;
        grid.lastCharacter = first;
        // Skip one more byte: the backslash that ends this OSC string has not been read yet.
        return second && second + 1;
    }
    return 0;
  }

  get inCell(): boolean {
    return this.codePointsLeft > 0;
  }

  print(codePoint: number): void {
    const { grid } = this;
    if (!this.inCell) return printAlone(grid, codePoint);
    if (this.width) printAlone(grid, codePoint, this.width);
    else grid.row().addCodepointToCell(previousColumn(grid), codePoint, 0);
    this.width = 0;
    this.codePointsLeft--;
  }
}
