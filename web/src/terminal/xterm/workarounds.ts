/** What views need from a browser's xterm.js that its API does not offer, or gets wrong. */
import type { Terminal } from "@xterm/xterm";
import { browserCoreOf, type Locator } from "./browserInternals";

/** Paints now, and cancels the paint due at the next frame, which would lay every row out again. */
export function paintNow(xterm: Terminal): void {
  browserCoreOf(xterm)._renderService._renderDebouncer._rowStart = undefined;
  browserCoreOf(xterm).refresh(0, xterm.rows - 1, true);
}

/** Makes xterm.js parse the next write without waiting for a timer, as it does just after a key. */
export function parseNextWriteAtOnce(xterm: Terminal): void {
  browserCoreOf(xterm)._writeBuffer.handleUserInput();
}

/**
 * Like `scrollToLine`, but also right after a write, before the scrollbar knows of the new rows.
 */
export function scrollNow(xterm: Terminal, line: number): void {
  browserCoreOf(xterm)._viewport._sync();
  xterm.scrollToLine(Math.max(0, line));
}

/**
 * Selects in `to` what is selected in `from`, `shift` rows lower. `select` alone would turn a block
 * selection into an ordinary one.
 */
export function transferSelection(from: Terminal, to: Terminal, shift: number): void {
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

/** What xterm.js would send for a key in the present modes. `press` need not be a real event. */
export function encodeKey(xterm: Terminal, press: object, released = false): string | undefined {
  const keyboard = browserCoreOf(xterm)._keyboardService;
  return (released ? keyboard.evaluateKeyUp(press) : keyboard.evaluateKeyDown(press))?.key;
}

/**
 * Forgets what was to be announced to a screen reader. xterm.js announces only 20 rows between two
 * keys, and a snapshot uses them up.
 */
export function restartAnnouncements(xterm: Terminal): void {
  if (!xterm.options.screenReaderMode) return;
  xterm.options.screenReaderMode = false;
  xterm.options.screenReaderMode = true;
}

/** Hides the text that an input method is composing, without letting xterm.js send it. */
export function endComposition(xterm: Terminal): void {
  const helper = browserCoreOf(xterm)._compositionHelper;
  helper._isComposing = false;
  helper._compositionView.classList.remove("active");
}

/**
 * Rounds a cell's width to whole device pixels. The WebGL renderer rounds it down and the DOM
 * renderer does not, so text would otherwise jump when a view switches between them. Call this
 * before `open`, which measures.
 */
export function useWholePixelCells(xterm: Terminal): void {
  const core = browserCoreOf(xterm);
  core.onWillOpen!(() => {
    const strategy = core._charSizeService._measureStrategy;
    const measure = strategy.measure.bind(strategy);
    strategy.measure = () => {
      const { width, height } = measure();
      return { width: (Math.round(width * devicePixelRatio) + 1e-6) / devicePixelRatio, height };
    };
  });
}

/** Measures and draws glyphs again. Call this when a font has loaded after they were first used. */
export function measureAgain(xterm: Terminal): void {
  browserCoreOf(xterm)._charSizeService.measure();
  browserCoreOf(xterm)._renderService.handleCharSizeChanged();
  xterm.clearTextureAtlas();
}

/** Corrects pointer positions for a CSS scale, which xterm.js does not take into account. */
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

/** Sets which mouse presses select text even while the program is tracking the mouse. */
export function forceSelectionWhen(xterm: Terminal, test: (event: MouseEvent) => boolean): void {
  browserCoreOf(xterm)._selectionService.shouldForceSelection = test;
}
