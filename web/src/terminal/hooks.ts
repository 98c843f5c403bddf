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
  isAppKey: (event: KeyboardEvent) => boolean;
  pathClick: ((click: PathClick) => void) | null;
  files: ((terminal: Terminal, files: File[]) => void) | null;
}

export const hooks: Hooks = { isAppKey: () => false, pathClick: null, files: null };

/** A key for which `isAppKey` is true is left alone, and bubbles up to the app. */
export function setKeyFilter(isAppKey: Hooks["isAppKey"]): void {
  hooks.isAppKey = isAppKey;
}

/** Paths in output become links once there is a handler. */
export function onPathClick(handler: NonNullable<Hooks["pathClick"]>): void {
  hooks.pathClick = handler;
}

/** Files and images that are dropped on a pane or pasted into it. */
export function onFiles(handler: NonNullable<Hooks["files"]>): void {
  hooks.files = handler;
}
