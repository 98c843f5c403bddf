// Sends each action of the parser to the grid, and to the handlers that a view has registered.
// src/moorage/screen/interpreter.py is its twin.

import { Colors } from "./colors";
import { CONTROLS, runCsi, runEscape } from "./controls";
import { Grid } from "./grid";
import { Hints } from "./hints";
import type { Core, XtermParser } from "../internals";
import { Links } from "./links";
import { COLOR_COMMANDS, HINT_COMMAND, MAX_COLOR_BYTES, SOFT_RESET } from "./model.json";
import { type Actions, Parser, type Sequence } from "./parser";
import { printFromOutput, printText } from "./print";

const LINK_COMMAND = 8;
const PROMPT_COMMANDS = [133, 633];

const utf8 = new TextEncoder();

export class Interpreter implements Actions {
  readonly grid: Grid;
  readonly links: Links;
  readonly colors: Colors;
  private readonly hints: Hints;
  private readonly parser = new Parser(this);
  private readonly stock: XtermParser;

  constructor(private readonly core: Core) {
    this.grid = new Grid(core);
    this.links = new Links(this.grid);
    this.colors = new Colors(core);
    this.hints = new Hints(this.grid);
    this.stock = core._inputHandler._parser;
    // These are xterm.js's own. What a view registers from here on runs first, as usual.
    this.stock._csiHandlers = {};
    this.stock._escHandlers = {};
  }

  feed(data: string | Uint8Array): void {
    this.parser.feed(typeof data === "string" ? utf8.encode(data) : data);
    this.colors.publish();
    // Drawing the cursor's row again is what shows that it has moved.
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
    if (this.stock._escHandlers[identify(name)]?.findLast((handler) => handler() === true)) return;
    runEscape(this.grid, name);
  }

  csi(sequence: Sequence): void {
    this.hints.fresh = false;
    if (this.offer(sequence)) return;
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
    const { _oscParser: stock } = this.stock;
    if (!tooLong && stock._handlers[command]?.length) {
      const codePoints = Uint32Array.from(body, (character) => character.codePointAt(0)!);
      stock.start();
      stock.put(codePoints, 0, codePoints.length);
      stock.end(true);
    }
    return 0;
  }

  /** Whether a view's handler has taken the sequence. */
  private offer({ name, params, colons }: Sequence): boolean {
    const handlers = this.stock._csiHandlers[identify(name)];
    if (!handlers) return false;
    const stockParams = this.stock._params;
    stockParams.resetZdm();
    params.forEach((value, at) => {
      if (at === 0) stockParams.params[0] = value;
      else stockParams[(colons >> (at - 1)) & 1 ? "addSubParam" : "addParam"](value);
    });
    return handlers.findLast((handler) => handler(stockParams) === true) !== undefined;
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

/** The number under which xterm.js files a sequence's handlers. */
function identify(name: string): number {
  let number = 0;
  for (let at = 0; at < name.length; at++) number = (number << 8) | name.charCodeAt(at);
  return number;
}
