/** Where each terminal stands in this page, and what it costs here. */
import type { Rung } from "./policy";
import { seats, viewOf } from "./seats";

// xterm.js keeps three 32-bit numbers for each cell.
const CELL_BYTES = 12;

export interface ViewReport {
  rung: Rung;
  why: string;
  webgl: boolean;
  rows: number;
  /** Of cells alone. */
  memoryBytes: number;
}

/** By terminal id. One that this page has never shown is left out. */
export function reportViews(): Map<string, ViewReport> {
  const reports = new Map<string, ViewReport>();
  for (const { id, view, verdict } of seats) {
    const [own, standing] = [view.peek(), verdict.peek()];
    if (!standing || own !== viewOf(id)) continue;
    const { buffer, cols = 0 } = own?.surface.xterm ?? {};
    const rows = buffer ? buffer.normal.length + buffer.alternate.length : 0;
    const webgl = own?.webgl.peek() ?? false;
    const { rung, why } = standing;
    reports.set(id, { rung, why, webgl, rows, memoryBytes: rows * cols * CELL_BYTES });
  }
  return reports;
}
