/**
 * Applies each action of the parser to the grid, and calls the handlers that a view has registered.
 * The host applies the same rules to the screen model, in screen/filter/interpreter.py.
 */

import { ColorOverrides } from "./colors";
import { CONTROLS, runCsi, runEscape } from "./controls";
import { Grid } from "./grid";
import { SnapshotHints } from "./hints";
import type { Core, XtermParser } from "../internals";
import { LinkTable } from "./links";
import { COLOR_COMMANDS, HINT_COMMAND, MAX_COLOR_BYTES, SOFT_RESET } from "./model.json";
import { type Actions, Parser, type Sequence } from "./parser";
import { printFromOutput, printText } from "./print";

const LINK_COMMAND = 8;
const PROMPT_COMMANDS = [133, 633];

const utf8 = new TextEncoder();

export class Interpreter implements Actions {
  readonly grid: Grid;
  readonly links: LinkTable;
  readonly colors: ColorOverrides;
  private readonly hints: SnapshotHints;
  private readonly parser = new Parser(this);
  private readonly xtermParser: XtermParser;

  constructor(private readonly core: Core) {
    this.grid = new Grid(core);
    this.links = new LinkTable(this.grid);
    this.colors = new ColorOverrides(core);
    this.hints = new SnapshotHints(this.grid);
    this.xtermParser = core._inputHandler._parser;
    // Drop xterm.js's built-in handlers. Those that a view registers later run before ours.
    this.xtermParser._csiHandlers = {};
    this.xtermParser._escHandlers = {};
  }

  feed(data: string | Uint8Array): void {
    this.parser.feed(typeof data === "string" ? utf8.encode(data) : data);
    this.colors.publish();
    // Mark the cursor's row to be drawn again, or a move of the cursor would not show.
    this.grid.row();
  }

  text(bytes: Uint8Array, start: number, end: number): void {
    while (start < end && this.hints.inCell) this.character(bytes[start++]!);
    this.hints.fresh = false;
    printText(this.grid, bytes, start, end);
    if (!this.core.optionsService.rawOptions.screenReaderMode) return;
    for (const byte of bytes.subarray(start, end)) this.announce(byte);
  }

  character(codePoint: number): void {
    this.hints.fresh = false;
    if (this.hints.active) this.hints.print(codePoint);
    else printFromOutput(this.grid, codePoint);
    if (this.core.optionsService.rawOptions.screenReaderMode) this.announce(codePoint);
  }

  control(code: number): void {
    this.hints.fresh = false;
    CONTROLS[code]?.(this.grid);
  }

  escape(name: string): void {
    this.hints.fresh = false;
    if (this.xtermParser._escHandlers[handlerKey(name)]?.findLast((handler) => handler() === true))
      return;
    runEscape(this.grid, name);
  }

  csi(sequence: Sequence): void {
    this.hints.fresh = false;
    if (this.runViewHandlers(sequence)) return;
    if (sequence.name === "!p" && sequence.params.length === 0) this.softReset();
    else runCsi(this.grid, sequence);
  }

  osc(body: string): number {
    const [, digits, text = ""] = /^(\d+)(?:;(.*))?$/s.exec(body) ?? [];
    const command = Number(digits);
    if (command === HINT_COMMAND) return this.hints.read(text);
    this.hints.fresh = false;
    if (command === LINK_COMMAND) {
      this.grid.pen.link = this.links.open(text);
      return 0;
    }
    if (PROMPT_COMMANDS.includes(command) && /^A(;|$)/.test(text) && !this.grid.onAlternate) {
      this.grid.row().prompt = true;
    }
    const tooLong = COLOR_COMMANDS.includes(command) && utf8.encode(text).length > MAX_COLOR_BYTES;
    const { _oscParser: xtermParser } = this.xtermParser;
    if (!tooLong && xtermParser._handlers[command]?.length) {
      const codePoints = Uint32Array.from(body, (character) => character.codePointAt(0)!);
      xtermParser.start();
      xtermParser.put(codePoints, 0, codePoints.length);
      xtermParser.end(true);
    }
    return 0;
  }

  /**
   * Calls the CSI handlers that a view has registered. True if one of them consumed the sequence.
   */
  private runViewHandlers({ name, params, colons }: Sequence): boolean {
    const handlers = this.xtermParser._csiHandlers[handlerKey(name)];
    if (!handlers) return false;
    const xtermParams = this.xtermParser._params;
    xtermParams.resetZdm();
    params.forEach((value, at) => {
      if (at === 0) xtermParams.params[0] = value;
      else xtermParams[(colons >> (at - 1)) & 1 ? "addSubParam" : "addParam"](value);
    });
    return handlers.findLast((handler) => handler(xtermParams) === true) !== undefined;
  }

  private softReset(): void {
    const { x, y } = this.grid.buffer;
    new Parser(this).feed(utf8.encode(SOFT_RESET));
    this.grid.place(x, y);
  }

  private announce(codePoint: number): void {
    this.core._inputHandler._onA11yChar.fire(String.fromCodePoint(codePoint));
  }
}

/** The key of a sequence in xterm.js's tables of handlers. */
function handlerKey(name: string): number {
  let number = 0;
  for (let at = 0; at < name.length; at++) number = (number << 8) | name.charCodeAt(at);
  return number;
}
