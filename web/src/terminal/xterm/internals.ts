/**
 * Declares the private members of xterm.js that we use, in a browser and headless alike. They are
 * why its version is pinned. tests/browser/test_xterm_internals.py reads these interfaces and
 * looks for each member on a real terminal, so declare a member here and never cast to reach one.
 */

export interface Disposable {
  dispose(): void;
}

interface Emitter<T = void> {
  fire(value: T): void;
}

/** A cell's underline and link. Cells share these objects, so clone one before changing it. */
export interface Extended {
  ext: number;
  urlId: number;
  readonly _ext: number;
  clone(): Extended;
}

export interface Attributes {
  fg: number;
  bg: number;
  extended: Extended;
}

export interface Line {
  length: number;
  /** True if this row continues the one above. */
  _isWrapped: boolean;
  /**
   * True if this row continues on the one below. The model keeps both flags, and they can differ.
   * @ours We add this member, so xterm.js must not have one of the same name.
   */
  wraps?: boolean;
  /**
   * True if a prompt starts on this row.
   * @ours
   */
  prompt?: boolean;
  getWidth(x: number): number;
  getFg(x: number): number;
  getBg(x: number): number;
  getExtended(x: number): Extended;
  getString(x: number): string;
  hasContent(x: number): number;
  getTrimmedLength(): number;
  setCellFromCodepoint(x: number, codePoint: number, width: number, attributes: Attributes): void;
  addCodepointToCell(x: number, codePoint: number, width: number): void;
  copyCellsFrom(from: Line, fromX: number, toX: number, count: number, backwards: boolean): void;
  resize(cols: number, fill: unknown): void;
}

export interface Lines {
  length: number;
  maxLength: number;
  get(index: number): Line;
  push(line: Line): void;
  splice(start: number, count: number, ...lines: Line[]): void;
  trimStart(count: number): void;
}

export interface Marker extends Disposable {
  line: number;
}

export interface Buffer {
  lines: Lines;
  x: number;
  y: number;
  /** The index in `lines` of the screen's first row. */
  ybase: number;
  /** The index in `lines` of the first row in view, which is less while scrolled up. */
  ydisp: number;
  scrollTop: number;
  scrollBottom: number;
  markers: Marker[];
  _cols: number;
  _rows: number;
  getBlankLine(attributes: Attributes): Line;
  getNullCell(attributes: Attributes): unknown;
  fillViewportRows(): void;
  addMarker(line: number): Marker;
  clearMarkers(line: number): void;
}

export interface Params {
  resetZdm(): void;
  addParam(value: number): void;
  addSubParam(value: number): void;
  params: Int32Array;
}

/** As much of `Params` as xterm.js's handlers for modes and erasing read. */
interface OneParam {
  params: number[];
  length: 1;
}

export interface ColorRequest {
  type: number;
  index?: number;
  color?: number[];
}

export interface XtermParser {
  parse(): void;
  _params: Params;
  _csiHandlers: Record<number, ((params: Params) => unknown)[] | undefined>;
  _escHandlers: Record<number, (() => unknown)[] | undefined>;
  _oscParser: {
    _handlers: Record<number, unknown[] | undefined>;
    start(): void;
    put(codePoints: Uint32Array, start: number, end: number): void;
    end(success: boolean): void;
  };
}

export interface InputHandler {
  parse(data: string | Uint8Array): void;
  setModePrivate(params: OneParam): void;
  resetModePrivate(params: OneParam): void;
  eraseInDisplay(params: OneParam): void;
  getAttrData(): Attributes;
  _parser: XtermParser;
  _dirtyRowTracker: { markDirty(y: number): void; markAllDirty(): void };
  _onRequestBell: Emitter;
  _onLineFeed: Emitter;
  _onA11yChar: Emitter<string>;
  _onColor: Emitter<ColorRequest[]>;
}

export interface BufferService {
  cols: number;
  rows: number;
  buffer: Buffer;
  buffers: { normal: Buffer; alt: Buffer; resize(cols: number, rows: number): void };
  resize(cols: number, rows: number): void;
  scroll(fill: Attributes): void;
}

export interface LinkData {
  uri: string;
}

export interface Core {
  _inputHandler: InputHandler;
  _bufferService: BufferService;
  _oscLinkService: { getLinkData(id: number): LinkData | undefined };
  coreService: {
    isCursorHidden: boolean;
    modes: { insertMode: boolean };
    kittyKeyboard: { flags: number };
    decPrivateModes: {
      origin: boolean;
      wraparound: boolean;
      reverseWraparound: boolean;
      cursorStyle: "block" | "underline" | "bar" | undefined;
      cursorBlink: boolean | undefined;
    };
  };
  mouseStateService: { activeProtocol: string; activeEncoding: string };
  optionsService: {
    rawOptions: { scrollback: number; screenReaderMode: boolean };
    onSpecificOptionChange(name: string, listener: () => void): Disposable;
  };
  /** A headless terminal lacks this. */
  onWillOpen?: (listener: () => void) => Disposable;
}

interface TerminalWithCore {
  _core: Core;
}

export function coreOf(terminal: object): Core {
  return (terminal as TerminalWithCore)._core;
}
