/** What views need from a browser's xterm.js that its API does not offer, or gets wrong. */
import type { Terminal } from "@xterm/xterm";
import { browserCoreOf, type Locator } from "./browserInternals";

/** Now in place of at the next frame. Both would lay every row out twice. */
export function paintNow(xterm: Terminal): void {
  browserCoreOf(xterm)._renderService._renderDebouncer._rowStart = undefined;
  browserCoreOf(xterm).refresh(0, xterm.rows - 1, true);
}

/** Without the timer that xterm.js waits for, except just after a key. */
export function parseNextWriteAtOnce(xterm: Terminal): void {
  browserCoreOf(xterm)._writeBuffer.handleUserInput();
}

/** `scrollToLine`, even before the frame in which the scrollbar would learn of new rows. */
export function scrollNow(xterm: Terminal, line: number): void {
  browserCoreOf(xterm)._viewport._sync();
  xterm.scrollToLine(Math.max(0, line));
}

/** `select` alone would turn a block selection into a running one. */
export function copySelection(from: Terminal, to: Terminal, shift: number): void {
  const range = from.getSelectionPosition();
  if (!range || range.start.y + shift < 0) return;
  const selection = browserCoreOf(to)._selectionService;
  to.select(range.start.x, range.start.y + shift, 0);
  selection._model.selectionEnd = [range.end.x, range.end.y + shift];
  selection._activeSelectionMode = browserCoreOf(from)._selectionService._activeSelectionMode;
  selection.refresh();
}

export function usesKittyKeys(xterm: Terminal): boolean {
  return browserCoreOf(xterm).coreService.kittyKeyboard.flags !== 0;
}

/** Hide the text being composed, without letting xterm.js send it. */
export function endComposition(xterm: Terminal): void {
  const helper = browserCoreOf(xterm)._compositionHelper;
  helper._isComposing = false;
  helper._compositionView.classList.remove("active");
}

/** WebGL rounds a cell's width down and the DOM does not, so text would jump between the two. */
export function useWholePixelCells(xterm: Terminal): void {
  const strategy = browserCoreOf(xterm)._charSizeService._measureStrategy;
  const measure = strategy.measure.bind(strategy);
  strategy.measure = () => {
    const { width, height } = measure();
    return { width: (Math.round(width * devicePixelRatio) + 1e-6) / devicePixelRatio, height };
  };
  browserCoreOf(xterm)._charSizeService.measure();
}

/** A font has loaded since its glyphs were measured and drawn. */
export function measureAgain(xterm: Terminal): void {
  browserCoreOf(xterm)._charSizeService.measure();
  browserCoreOf(xterm)._renderService.handleCharSizeChanged();
  xterm.clearTextureAtlas();
}

/** xterm.js takes a pointer's offset for layout pixels, which is wrong under a CSS scale. */
export function undoScaleForMouse(xterm: Terminal): void {
  const screen = xterm.screenElement!;
  const unscaled = (locate: Locator): Locator => {
    return ({ clientX, clientY }, ...rest) => {
      const { left, top, width } = screen.getBoundingClientRect();
      const scale = width / screen.offsetWidth || 1;
      const at = {
        clientX: left + (clientX - left) / scale,
        clientY: top + (clientY - top) / scale,
      };
      return locate(at, ...rest);
    };
  };
  const { _mouseCoordsService: mouse, _selectionService: selection } = browserCoreOf(xterm);
  mouse.getCoords = unscaled(mouse.getCoords.bind(mouse));
  mouse.getMouseReportCoords = unscaled(mouse.getMouseReportCoords.bind(mouse));
  selection._getMouseEventScrollAmount = unscaled(
    selection._getMouseEventScrollAmount.bind(selection),
  );
}

/** Which presses select, although the program has taken the mouse. */
export function forceSelectionWhen(xterm: Terminal, test: (event: MouseEvent) => boolean): void {
  browserCoreOf(xterm)._selectionService.shouldForceSelection = test;
}
