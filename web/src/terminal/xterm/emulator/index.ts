// Makes an xterm.js terminal, in a browser or headless, read output exactly as the host's screen
// model does. A snapshot is drawn from the model, so a revealed view can equal a watched one only
// if the two emulators agree; left alone they differ on widths, wrapping, erasing and resizing.
// xterm.js keeps its buffers, drawing, selection and input. This folder parses and edits the cells.

import { coreOf } from "../internals";
import { Interpreter } from "./interpreter";
import { resizeScreens } from "./resize";

/** For every terminal that is passed to `conform`. */
export const EMULATOR_OPTIONS = {
  allowProposedApi: true,
  vtExtensions: { kittyKeyboard: true, colorSchemeQuery: false },
} as const;

/** What @xterm/xterm and @xterm/headless have in common. */
export interface AnyTerminal {
  write(data: Uint8Array, done?: () => void): void;
}

export interface Emulator {
  /** Output, cut anywhere. A snapshot must be the first thing written. */
  write(bytes: Uint8Array, done?: () => void): void;
  /** Takes effect after everything written so far, and before anything written later. */
  resize(cols: number, rows: number): void;
  /** The lines of the normal buffer on which a prompt starts, from the top. */
  promptRows(): number[];
  /** Call it when the terminal is disposed of. */
  dispose(): void;
  /** For the judge of snapshots. */
  readonly interpreter: Interpreter;
}

/**
 * Call it on a new terminal, before registering parser handlers or loading addons. Handlers must
 * be synchronous. The terminal then answers no query and reports no focus, so all that it sends is
 * the user's input. Do not `reset` or `clear` it: the model would not know.
 */
export function conform(terminal: AnyTerminal): Emulator {
  const core = coreOf(terminal);
  const interpreter = new Interpreter(core);
  const { _inputHandler: input, _bufferService: service } = core;
  // A resize queues as an empty write. `terminal.resize` would first parse all that came after it.
  const resizes = new WeakMap<Uint8Array, () => void>();
  let queued = 0;

  // Around its parser, xterm.js works out what to draw again.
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
      const turn = new Uint8Array();
      resizes.set(turn, resize);
      write(turn);
    },
    promptRows() {
      const { lines } = service.buffers.normal;
      return Array.from({ length: lines.length }, (_, y) => y).filter((y) => {
        // Rewrapping copies a row's mark onto every row that it becomes.
        const line = lines.get(y);
        return line.prompt && !(y > 0 && line._isWrapped && lines.get(y - 1).prompt);
      });
    },
    dispose: () => interpreter.colors.dispose(),
  };
}
