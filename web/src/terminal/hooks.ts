/** The handlers that features register for clicks on paths, and for dropped or pasted files. */
import type { Terminal } from "../protocol/generated";

/** A path as it was printed: absolute, from `~`, or relative to the terminal's folder. */
export interface PathClick {
  terminal: Terminal;
  path: string;
  /** A longer path that is meant instead, if it exists. */
  whole?: string;
  line: number | null;
  column: number | null;
}

interface Hooks {
  pathClick: ((click: PathClick) => void) | null;
  files: ((terminal: Terminal, files: File[]) => void) | null;
}

export const hooks: Hooks = { pathClick: null, files: null };

/** Sets the handler for clicks on paths. Paths in output are links only once there is one. */
export function onPathClick(handler: NonNullable<Hooks["pathClick"]>): void {
  hooks.pathClick = handler;
}

/** Sets the handler for files and images that are dropped on a pane or pasted into it. */
export function onFiles(handler: NonNullable<Hooks["files"]>): void {
  hooks.files = handler;
}
