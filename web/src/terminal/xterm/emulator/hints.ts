// What a snapshot says that standard sequences cannot (see src/moorage/screen/paint.py). Hints count
// only in the snapshot that a terminal starts with, so a program cannot print them to any effect.

import { attributesAt, fill, setPadding } from "./cells";
import type { Grid } from "./grid";
import { previousColumn, printAlone } from "./print";

export class Hints {
  /** Inside a snapshot, where each character has a cell of its own unless a hint says not. */
  active = false;
  /** Nothing has been parsed yet, so a snapshot may begin. */
  fresh = true;
  /** Of the cell that the last hint announced: its width until it is printed, then 0. */
  private width = 0;
  private codePointsLeft = 0;

  constructor(private readonly grid: Grid) {}

  /** Returns how many of the following bytes are meant for other terminals only. */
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
        // The backslash of this string's terminator is still to come.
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
