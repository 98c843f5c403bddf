/** Turns the appearance settings into the page's colours and the terminals' look. */
import { computed, effect } from "@preact/signals";
import { collection, settings } from "../link";
import type { Palette, Terminal } from "../protocol/generated";
import { setLook, type Look } from "../terminal";
import { mediaQuery, remembered } from "./signals";
import { ready } from "./workspace";

const BUNDLED_FONT = '"JetBrains Mono Variable", ui-monospace, monospace';
const NO_PALETTE = {
  light: { foreground: "#232833", background: "#ffffff", cursor: "#232833", ansi: [] },
  dark: { foreground: "#d6dbe4", background: "#14171c", cursor: "#d6dbe4", ansi: [] },
};

const deviceIsDark = mediaQuery("(prefers-color-scheme: dark)");
const appearance = computed(() => settings.value.appearance);
/** Stands in until the settings have come, so that the page does not flash the other scheme. */
const lastTheme = remembered<"system" | "light" | "dark">("theme", "system");

export const scheme = computed(() => {
  const theme = ready.value ? appearance.value.theme : lastTheme.value;
  return theme === "system" ? (deviceIsDark.value ? "dark" : "light") : theme;
});

export function paletteOf({ theme }: Pick<Terminal, "theme">): Palette {
  const palettes = collection("palettes").value;
  const usual = appearance.value[`${scheme.value}_terminal_theme`];
  return palettes.get(theme ?? usual) ?? palettes.get(usual) ?? NO_PALETTE[scheme.value];
}

function lookOf(terminal: Terminal): Look {
  const { font_family: font, font_size: fontSize, line_height: lineHeight } = appearance.value;
  const fontFamily = font.trim() ? `${JSON.stringify(font.trim())}, ${BUNDLED_FONT}` : BUNDLED_FONT;
  return { palette: paletteOf(terminal), fontFamily, fontSize, lineHeight };
}

export function applyTheme(): void {
  setLook(lookOf);
  effect(() => void (ready.value && (lastTheme.value = appearance.value.theme)));
  effect(() => {
    const root = document.documentElement;
    root.dataset.scheme = scheme.value;
    const bar = getComputedStyle(root).getPropertyValue("--bg-side");
    document.querySelector("meta[name=theme-color]")?.setAttribute("content", bar);
  });
}
