// The private parts of xterm.js that this folder relies on. Its version is pinned exactly, and the
// cut test exercises every member named here.

export interface Disposable {
  dispose(): void;
}

interface Emitter<T = void> {
  fire(value: T): void;
}

/** Underline style and colour, and a link. Cells share these, so one is never changed. */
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
  /** This row continues the one above. */
  _isWrapped: boolean;
  /** Ours: this row runs on into the one below. The model keeps both flags, and they can differ. */
  wraps?: boolean;
  /** Ours: a prompt starts on this row. */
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

export interface Buffer {
  lines: Lines;
  x: number;
  y: number;
  /** The index of the screen's first line, and of the first line in view. */
  ybase: number;
  ydisp: number;
  scrollTop: number;
  scrollBottom: number;
  markers: ({ line: number } & Disposable)[];
  _cols: number;
  _rows: number;
  getBlankLine(attributes: Attributes): Line;
  getNullCell(attributes: Attributes): unknown;
  fillViewportRows(): void;
  clearMarkers(line: number): void;
}

export interface Params {
  resetZdm(): void;
  addParam(value: number): void;
  addSubParam(value: number): void;
  params: Int32Array;
}

type OneParam = { params: number[]; length: 1 };

export interface ColorRequest {
  type: number;
  index?: number;
  color?: number[];
}

export interface StockParser {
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

export interface Input {
  parse(data: string | Uint8Array): void;
  setModePrivate(params: OneParam): void;
  resetModePrivate(params: OneParam): void;
  eraseInDisplay(params: OneParam): void;
  getAttrData(): Attributes;
  _parser: StockParser;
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

export interface Core {
  _inputHandler: Input;
  _bufferService: BufferService;
  _oscLinkService: { getLinkData(id: number): { uri: string } | undefined };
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
  /** Only in a browser. */
  onWillOpen?: (listener: () => void) => Disposable;
}

export function coreOf(terminal: object): Core {
  return (terminal as { _core: Core })._core;
}
