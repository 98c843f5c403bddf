/**
 * Makes an xterm.js terminal, in a browser or headless, read output exactly as the host's screen
 * model does. Snapshots come from the model, so a view rebuilt from one equals a view that saw all
 * the output only if the two emulators agree. Unchanged, they differ on widths, wrapping, erasing
 * and resizing. This folder replaces xterm.js's parser and edits its cells. xterm.js keeps its
 * buffers, drawing, selection and input.
 */

import { coreOf } from "../internals";
import { Interpreter } from "./interpreter";
import { resizeScreens } from "./resize";

/** The options that a terminal must be created with for `installEmulator`. */
export const EMULATOR_OPTIONS = {
  allowProposedApi: true,
  vtExtensions: { kittyKeyboard: true, colorSchemeQuery: false },
} as const;

/** What @xterm/xterm and @xterm/headless have in common. */
export interface AnyTerminal {
  write(data: Uint8Array, done?: () => void): void;
}

/** A row of the normal buffer, followed as it moves. It is null once it has been dropped. */
export interface TrackedRow {
  readonly row: number | null;
}

export interface Emulator {
  /** Writes output, which may be split at any byte. A snapshot must be the first thing written. */
  write(bytes: Uint8Array, done?: () => void): void;
  /** Takes effect after everything written so far, and before anything written later. */
  resize(cols: number, rows: number): void;
  /** The lines of the normal buffer on which a prompt starts, from the top. */
  promptRows(): number[];
  trackRow(row: number): TrackedRow;
  /** Call this when the terminal is disposed of. */
  dispose(): void;
  /** Exposed so that tests can compare state that is not visible. */
  readonly interpreter: Interpreter;
}

/**
 * Call this on a new terminal, before registering parser handlers or loading addons. Handlers must
 * be synchronous. The terminal then answers no query and reports no focus, so all that it sends is
 * the user's input. Do not `reset` or `clear` it, or it would no longer match the model.
 */
export function installEmulator(terminal: AnyTerminal): Emulator {
  const core = coreOf(terminal);
  const interpreter = new Interpreter(core);
  const { _inputHandler: input, _bufferService: service } = core;
  // A resize is queued as an empty write, to keep its place in the output. `terminal.resize` would
  // first parse everything that is queued, including what came after the resize.
  const resizes = new WeakMap<Uint8Array, () => void>();
  let queued = 0;

  // xterm.js's `parse` also works out which rows to draw again, so keep it and replace only the
  // parser that it calls.
  const parseAndRefresh = input.parse.bind(input);
  input.parse = (data) => {
    if (typeof data !== "string") resizes.get(data)?.();
    input._parser.parse = () => interpreter.feed(data);
    parseAndRefresh("");
  };
  service.buffers.resize = () => resizeScreens(interpreter.grid);
  core._oscLinkService.getLinkData = (id) => interpreter.links.address(id);

  const write = (bytes: Uint8Array, done?: () => void) => {
    queued++;
    terminal.write(bytes, () => {
      queued--;
      done?.();
    });
  };

  return {
    interpreter,
    write,
    resize(cols, rows) {
      const resize = () => {
        if (cols !== service.cols || rows !== service.rows) service.resize(cols, rows);
      };
      if (queued === 0) return resize();
      const placeholder = new Uint8Array();
      resizes.set(placeholder, resize);
      write(placeholder);
    },
    promptRows() {
      const { lines } = service.buffers.normal;
      return Array.from({ length: lines.length }, (_, y) => y).filter((y) => {
        // Rewrapping copies a row's mark onto every row that it becomes.
        const line = lines.get(y);
        return line.prompt && !(y > 0 && line._isWrapped && lines.get(y - 1).prompt);
      });
    },
    trackRow(row) {
      const marker = row < 0 ? null : service.buffers.normal.addMarker(row);
      return {
        get row() {
          // A full reset makes a new buffer, and leaves the old one's markers as they were.
          return marker && service.buffers.normal.markers.includes(marker) ? marker.line : null;
        },
      };
    },
    dispose: () => interpreter.colors.dispose(),
  };
}
