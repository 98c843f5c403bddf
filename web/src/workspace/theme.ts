/** Applies the appearance settings to the page and to terminals. */
import { computed, effect, signal } from "@preact/signals";
import { call, collection, connection, settings } from "../link";
import type { Palette, Terminal } from "../protocol/generated";
import { setViewAppearance, type ViewAppearance } from "../terminal";
import { dataLoaded } from "./derived";
import { mediaQuery } from "./device";
import { fontFamilies } from "./fontChoice";
import { persistedSignal } from "./signals";

const BUNDLED_FONTS = '"JetBrains Mono Variable", "Moorage Symbols", ui-monospace, monospace';
const NO_PALETTE = {
  light: { foreground: "#232833", background: "#ffffff", cursor: "#232833", ansi: [] },
  dark: { foreground: "#d6dbe4", background: "#14171c", cursor: "#d6dbe4", ansi: [] },
};

const deviceIsDark = mediaQuery("(prefers-color-scheme: dark)");
const appearance = computed(() => settings.value.appearance);
/**
 * The theme of the last visit. It is used until the settings arrive, to avoid a flash of colour.
 */
const lastTheme = persistedSignal<"system" | "light" | "dark">("theme", "system");

export const colorScheme = computed(() => {
  const theme = dataLoaded.value ? appearance.value.theme : lastTheme.value;
  return theme === "system" ? (deviceIsDark.value ? "dark" : "light") : theme;
});

/** The theme that a picker highlights, for these terminals or for all with none of their own. */
export const themePreview = signal<{
  theme: string | null;
  terminals: readonly string[] | null;
} | null>(null);

export function paletteOf({ id, theme }: Pick<Terminal, "id" | "theme">): Palette {
  const preview = themePreview.value;
  const previewed = preview && (preview.terminals?.includes(id) ?? !theme);
  return themeNamed(previewed ? preview.theme : theme);
}

/** Null, or a name that no theme has, gives the usual theme. */
export function themeNamed(theme: string | null): Palette {
  const palettes = collection("palettes").value;
  const usual = appearance.value[`${colorScheme.value}_terminal_theme`];
  return (
    palettes.get(theme ?? usual) ??
    palettes.get(usual) ??
    palettes.get(colorScheme.value) ??
    NO_PALETTE[colorScheme.value]
  );
}

function viewAppearanceOf(terminal: Terminal): ViewAppearance {
  const chosen = appearance.value;
  return {
    palette: paletteOf(terminal),
    fontFamily: [...fontFamilies(chosen.font_family), BUNDLED_FONTS].join(", "),
    fontSize: chosen.font_size,
    lineHeight: chosen.line_height,
    cursorStyle: chosen.cursor,
    cursorBlink: chosen.cursor_blink,
    minimumContrastRatio: chosen.minimum_contrast,
    copyOnSelect: chosen.copy_on_select,
    macOptionIsMeta: chosen.option_as_meta,
    screenReaderMode: chosen.screen_reader,
  };
}

/** Reports this device's light or dark scheme. Programs see that of the device used last. */
function reportScheme(): void {
  const scheme = deviceIsDark.value ? "dark" : "light";
  if (connection.value !== "online" || document.hidden) return;
  // The call fails only if the connection drops, and reconnecting sends it again.
  call("appearance.scheme", { scheme }).catch(() => {});
}

export function applyTheme(): void {
  setViewAppearance(viewAppearanceOf);
  effect(reportScheme);
  addEventListener("focus", reportScheme);
  document.addEventListener("visibilitychange", reportScheme);
  effect(() => void (dataLoaded.value && (lastTheme.value = appearance.value.theme)));
  effect(() => {
    const root = document.documentElement;
    root.dataset.scheme = colorScheme.value;
    const bar = getComputedStyle(root).getPropertyValue("--bg-side");
    document.querySelector("meta[name=theme-color]")?.setAttribute("content", bar);
  });
}
