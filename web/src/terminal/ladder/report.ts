/** Reports each terminal's rung and memory use in this page, for the diagnostics page. */
import { CELL_BYTES } from "../xterm/emulator/cells";
import type { Rung } from "./policy";
import { slots, viewOf } from "./slots";

export interface ViewReport {
  rung: Rung;
  why: string;
  webgl: boolean;
  rows: number;
  /** An estimate that counts only the cells. */
  memoryBytes: number;
}

/** The reports by terminal id. A terminal that this page has never shown is left out. */
export function reportViews(): Map<string, ViewReport> {
  const reports = new Map<string, ViewReport>();
  for (const { id, view, decision } of slots) {
    const [own, decided] = [view.peek(), decision.peek()];
    if (!decided || own !== viewOf(id)) continue;
    const { buffer, cols = 0 } = own?.surface.xterm ?? {};
    const rows = buffer ? buffer.normal.length + buffer.alternate.length : 0;
    const webgl = own?.webgl.peek() ?? false;
    const { rung, why } = decided;
    reports.set(id, { rung, why, webgl, rows, memoryBytes: rows * cols * CELL_BYTES });
  }
  return reports;
}
