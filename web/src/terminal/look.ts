/** How views look. The app supplies it; each view follows it as a signal. */
import { signal } from "@preact/signals";
import type { ITerminalOptions, ITheme } from "@xterm/xterm";
import type { Terminal } from "../protocol/generated";

/** Colours are `#rrggbb`; `selection` may have an alpha. `ansi` has the 16 named colours. */
export interface LookPalette {
  foreground: string;
  background: string;
  cursor: string;
  ansi: readonly string[];
  selection?: string | null;
}

export interface Look {
  palette: LookPalette;
  fontFamily: string;
  fontSize: number;
  lineHeight: number;
  cursorStyle?: "block" | "underline" | "bar";
  cursorBlink?: boolean;
  minimumContrastRatio?: number;
  macOptionIsMeta?: boolean;
  screenReaderMode?: boolean;
  copyOnSelect?: boolean;
}

const PLAIN: Look = {
  palette: { foreground: "#d8dee9", background: "#14171c", cursor: "#d8dee9", ansi: [] },
  fontFamily: "monospace",
  fontSize: 13,
  lineHeight: 1.2,
};

const chooser = signal<(terminal: Terminal) => Look>(() => PLAIN);

/** `choose` may read signals: views follow them, without being rebuilt. */
export function setLook(choose: (terminal: Terminal) => Look): void {
  chooser.value = choose;
}

export function lookOf(terminal: Terminal | undefined): Look {
  return terminal ? chooser.value(terminal) : PLAIN;
}

const HUES = ["Black", "Red", "Green", "Yellow", "Blue", "Magenta", "Cyan", "White"];
const ANSI_NAMES = [...HUES.map((hue) => hue.toLowerCase()), ...HUES.map((hue) => `bright${hue}`)];

function themeOf({ foreground, background, cursor, ansi, selection }: LookPalette): ITheme {
  return {
    ...Object.fromEntries(ANSI_NAMES.slice(0, ansi.length).map((name, i) => [name, ansi[i]])),
    foreground,
    background,
    cursor,
    cursorAccent: background,
    selectionBackground: selection ?? `${foreground}40`,
  };
}

export function optionsOf(look: Look): ITerminalOptions {
  return {
    theme: themeOf(look.palette),
    fontFamily: look.fontFamily,
    fontSize: look.fontSize,
    lineHeight: look.lineHeight,
    cursorStyle: look.cursorStyle ?? "block",
    cursorBlink: look.cursorBlink ?? false,
    minimumContrastRatio: look.minimumContrastRatio ?? 1,
    macOptionIsMeta: look.macOptionIsMeta ?? false,
    screenReaderMode: look.screenReaderMode ?? false,
  };
}
