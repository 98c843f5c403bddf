/**
 * Declares the private members that we use of an xterm.js that is open in a browser. They are
 * apart from those in internals.ts because they need the DOM's types, and are tested the same way.
 */
import type { Terminal } from "@xterm/xterm";
import { coreOf, type Core } from "./internals";

/** A function of xterm.js that works from a pointer's position. */
export type Locator = (
  event: Pick<MouseEvent, "clientX" | "clientY">,
  ...rest: unknown[]
) => unknown;

export interface CharacterSize {
  width: number;
  height: number;
}

export interface EncodedKey {
  key?: string;
}

export interface BrowserCore extends Core {
  refresh(start: number, end: number, sync: boolean): void;
  _charSizeService: {
    measure(): void;
    _measureStrategy: { measure(): CharacterSize };
  };
  _compositionHelper: { _isComposing: boolean; _compositionView: HTMLElement };
  _keyboardService: {
    evaluateKeyDown(event: object): EncodedKey;
    evaluateKeyUp(event: object): EncodedKey | undefined;
  };
  _mouseCoordsService: { getCoords: Locator; getMouseReportCoords: Locator };
  _renderService: { handleCharSizeChanged(): void; _renderDebouncer: { _rowStart?: number } };
  _selectionService: {
    _activeSelectionMode: number;
    _getMouseEventScrollAmount: Locator;
    _model: { selectionEnd: [number, number] | undefined };
    refresh(): void;
    shouldForceSelection(event: MouseEvent): boolean;
  };
  _viewport: { _sync(): void };
  _writeBuffer: { handleUserInput(): void };
}

export function browserCoreOf(xterm: Terminal): BrowserCore {
  return coreOf(xterm) as BrowserCore;
}
