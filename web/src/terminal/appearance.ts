/** The fonts, colours and options of views. The app supplies them, and views follow changes. */
import { signal } from "@preact/signals";
import type { ITerminalOptions, ITheme } from "@xterm/xterm";
import type { Terminal } from "../protocol/generated";

/** Colours are `#rrggbb`; `selection` may have an alpha. `ansi` has the 16 named colours. */
export interface ViewPalette {
  foreground: string;
  background: string;
  cursor: string;
  ansi: readonly string[];
  selection?: string | null;
}

export interface ViewAppearance {
  palette: ViewPalette;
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

const DEFAULT_APPEARANCE: ViewAppearance = {
  palette: { foreground: "#d8dee9", background: "#14171c", cursor: "#d8dee9", ansi: [] },
  fontFamily: "monospace",
  fontSize: 13,
  lineHeight: 1.2,
};

const chooser = signal<(terminal: Terminal) => ViewAppearance>(() => DEFAULT_APPEARANCE);

/** Sets how a terminal's appearance is chosen. If `choose` reads signals, views follow them. */
export function setViewAppearance(choose: (terminal: Terminal) => ViewAppearance): void {
  chooser.value = choose;
}

export function appearanceOf(terminal: Terminal | undefined): ViewAppearance {
  return terminal ? chooser.value(terminal) : DEFAULT_APPEARANCE;
}

const HUES = ["Black", "Red", "Green", "Yellow", "Blue", "Magenta", "Cyan", "White"];
const ANSI_NAMES = [...HUES.map((hue) => hue.toLowerCase()), ...HUES.map((hue) => `bright${hue}`)];

function themeOf({ foreground, background, cursor, ansi, selection }: ViewPalette): ITheme {
  return {
    ...Object.fromEntries(ANSI_NAMES.slice(0, ansi.length).map((name, i) => [name, ansi[i]])),
    foreground,
    background,
    cursor,
    cursorAccent: background,
    selectionBackground: selection ?? `${foreground}40`,
  };
}

export function optionsOf(appearance: ViewAppearance): ITerminalOptions {
  return {
    theme: themeOf(appearance.palette),
    fontFamily: `"Moorage Box Drawing", ${appearance.fontFamily}`,
    fontSize: appearance.fontSize,
    lineHeight: appearance.lineHeight,
    cursorStyle: appearance.cursorStyle ?? "block",
    cursorBlink: appearance.cursorBlink ?? false,
    minimumContrastRatio: appearance.minimumContrastRatio ?? 1,
    macOptionIsMeta: appearance.macOptionIsMeta ?? false,
    screenReaderMode: appearance.screenReaderMode ?? false,
  };
}
