/** Where the rest of the app plugs into views. */
import type { Terminal } from "../protocol/generated";

/** A path as it was printed: absolute, from `~`, or relative to the terminal's folder. */
export interface PathClick {
  terminal: Terminal;
  path: string;
  line: number | null;
  column: number | null;
}

interface Hooks {
  pathClick: ((click: PathClick) => void) | null;
  files: ((terminal: Terminal, files: File[]) => void) | null;
}

export const hooks: Hooks = { pathClick: null, files: null };

/** Paths in output become links once there is a handler. */
export function onPathClick(handler: NonNullable<Hooks["pathClick"]>): void {
  hooks.pathClick = handler;
}

/** Files and images that are dropped on a pane or pasted into it. */
export function onFiles(handler: NonNullable<Hooks["files"]>): void {
  hooks.files = handler;
}
