/** Where each key of copy mode moves its cursor. Pure. */
import type { Cell } from "./lines";

export interface TextGrid {
  cols: number;
  /** The rows on one screen. */
  rows: number;
  /** The rows in the whole buffer. */
  length: number;
  /** A cell's text: a space if it is blank, and empty in the second half of a wide one. */
  at(x: number, y: number): string;
}

type Motion = (from: Cell, grid: TextGrid) => Cell;

const down = (rows: (grid: TextGrid) => number): Motion => {
  return ({ x, y }, grid) => ({ x, y: y + Math.trunc(rows(grid)) });
};
const left: Motion = ({ x, y }) => ({ x: x - 1, y });
const right: Motion = ({ x, y }, grid) => ({ x: x + (grid.at(x + 1, y) === "" ? 2 : 1), y });
const lineStart: Motion = ({ y }) => ({ x: 0, y });

function lineEnd({ y }: Cell, grid: TextGrid): Cell {
  let x = grid.cols - 1;
  while (x > 0 && grid.at(x, y) === " ") x--;
  return { x, y };
}

/** Moves in `direction` to the next start (`side` -1) or end (`side` 1) of a word. */
function word(direction: -1 | 1, side: -1 | 1): Motion {
  return (from, grid) => {
    const { cols, length } = grid;
    for (let i = from.y * cols + from.x + direction; i >= 0 && i < cols * length; i += direction) {
      const [x, y] = [i % cols, Math.floor(i / cols)];
      const beside = x + (side > 0 && grid.at(x + 1, y) === "" ? 2 : side);
      if (grid.at(x, y).trim() !== "" && grid.at(beside, y) === " ") return { x, y };
    }
    return from;
  };
}

const MOTIONS: [keys: string, Motion][] = [
  ["h ArrowLeft", left],
  ["l ArrowRight", right],
  ["k ArrowUp", down(() => -1)],
  ["j ArrowDown", down(() => 1)],
  ["^b PageUp", down((grid) => 1 - grid.rows)],
  ["^f PageDown", down((grid) => grid.rows - 1)],
  ["^u", down((grid) => -grid.rows / 2)],
  ["^d", down((grid) => grid.rows / 2)],
  ["0 Home", lineStart],
  ["$ End", lineEnd],
  ["w ^ArrowRight", word(1, -1)],
  ["b ^ArrowLeft", word(-1, -1)],
  ["e", word(1, 1)],
  ["g ^Home", () => ({ x: 0, y: 0 })],
  ["G ^End", (_, grid) => ({ x: 0, y: grid.length - 1 })],
];

/** Where a key moves to, or null if it is no motion. `key` starts with `^` if Ctrl is down. */
export function move(key: string, from: Cell, grid: TextGrid): Cell | null {
  const to = MOTIONS.find(([keys]) => keys.split(" ").includes(key))?.[1](from, grid);
  if (!to) return null;
  const y = Math.max(0, Math.min(to.y, grid.length - 1));
  const x = Math.max(0, Math.min(to.x, grid.cols - 1));
  return { x: grid.at(x, y) === "" ? x - 1 : x, y };
}
