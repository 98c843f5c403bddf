/** For tests: describes all the state of a headless terminal, in a form that is easy to compare. */

import type { IBuffer, Terminal } from "@xterm/headless";
import type { Emulator } from "../emulator";
import { BG, COLOR, PALETTE } from "../emulator/cells";
import { type Attributes, type Buffer, type Core, coreOf } from "../internals";

export type Description = Record<string, unknown>;

const SIXTEEN_COLORS = 0x1000000;

export function describe(terminal: Terminal, emulator: Emulator | undefined): Description {
  const core = coreOf(terminal);
  const { normal, alt } = core._bufferService.buffers;
  const { active } = terminal.buffer;
  const { scrollTop, scrollBottom } = core._bufferService.buffer;
  const onAlternate = active.type === "alternate";
  return {
    size: [terminal.cols, terminal.rows],
    primary: cells(core, normal),
    alternate: onAlternate ? cells(core, alt) : [],
    text: text(active),
    cursor: [active.cursorX, active.cursorY],
    margins: [scrollTop, scrollBottom],
    modes: terminal.modes,
    cursorShape: core.coreService.decPrivateModes.cursorStyle,
    cursorBlink: core.coreService.decPrivateModes.cursorBlink,
    mouseEncoding: core.mouseStateService.activeEncoding,
    keyboard: core.coreService.kittyKeyboard.flags,
    ...(emulator
      ? hiddenState(core, emulator)
      : { pen: style(core, core._inputHandler.getAttrData()) }),
  };
}

/** The state that is not visible until later output depends on it. */
function hiddenState(core: Core, emulator: Emulator): Description {
  const { grid, links, colors } = emulator.interpreter;
  const { normal } = grid.service.buffers;
  // Leave out the parts of a hidden screen's state that switching to it would overwrite.
  const primary = grid.onAlternate
    ? { ...grid.primary, x: normal.x, y: normal.y, pending: grid.hiddenPendingWrap }
    : grid.primary;
  const alternate = grid.onAlternate ? grid.alternate : { ...grid.alternate, shape: undefined };
  return {
    pen: style(core, grid.pen),
    link: links.key(grid.pen.link),
    primaryState: primary,
    alternateState: alternate,
    pendingWrap: grid.pendingWrap,
    charsets: grid.charsets,
    tabs: [...grid.tabs].sort((a, b) => a - b),
    ownModes: [...grid.modes].sort((a, b) => a - b),
    newlineMode: grid.newlineMode,
    statusLine: grid.statusLine,
    lastCharacter: grid.lastCharacter,
    colors: Object.fromEntries(colors.changed),
    prompts: emulator.promptRows().map((y) => y - normal.ybase),
  };
}

function text(buffer: IBuffer): string[] {
  return Array.from({ length: buffer.length }, (_, y) => {
    const line = buffer.getLine(y)!;
    const cells = Array.from({ length: line.length }, (_, x) => line.getCell(x)!);
    // The model's plain text leaves out combining marks on a space.
    const shown = (chars: string) => (/^( |$)/.test(chars) ? " " : chars);
    return cells.map((cell) => (cell.getWidth() ? shown(cell.getChars()) : "")).join("");
  });
}

/**
 * Each row as a string, such as `^a|{8000000 0}中=~>`. A cell ends in `|`, or in `=` if it is wide,
 * and `~` is a wide character's second cell. Each new style is in braces. `$` marks a prompt, `^` a
 * row that continues the one above, and `>` one that continues below.
 */
function cells(core: Core, { lines }: Buffer): string[] {
  return Array.from({ length: lines.length }, (_, y) => {
    const line = lines.get(y);
    let row = (line.prompt ? "$" : "") + (line._isWrapped ? "^" : "");
    let [fg, bg, extended] = [0, 0, line.getExtended(0)];
    let current = "";
    for (let x = 0; x < line.length; x++) {
      if (fg !== line.getFg(x) || bg !== line.getBg(x) || extended !== line.getExtended(x)) {
        [fg, bg, extended] = [line.getFg(x), line.getBg(x), line.getExtended(x)];
        const next = style(core, { fg, bg, extended });
        if (next !== current) row += `{${(current = next)}}`;
      }
      const width = line.getWidth(x);
      row += line.getString(x) + (width === 1 ? "|" : width === 2 ? "=" : "~");
    }
    return row + (line.wraps ? ">" : "");
  });
}

function style(core: Core, { fg, bg, extended }: Attributes): string {
  if (fg === 0 && bg === 0) return "";
  const words = [fg, bg & ~BG.extended].map((word) => {
    // SGR 31 and SGR 38;5;1 are stored differently but look the same, so describe them alike.
    const named = (word & COLOR) >> 24 === 1;
    return ((named ? word - SIXTEEN_COLORS + PALETTE : word) >>> 0).toString(16);
  });
  if (bg & BG.extended) {
    words.push(extended._ext.toString(16));
    words.push(core._oscLinkService.getLinkData(extended.urlId)?.uri ?? "");
  }
  return words.join(" ");
}
