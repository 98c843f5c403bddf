/** A picker of terminal themes. Terminals show the highlighted one until it closes. */
import { collection } from "../link";
import { swatchOf } from "../palette/items";
import { showPalette } from "../palette/Palette";
import type { Palette } from "../protocol/generated";
import { themePreview, themeNamed } from "../workspace/theme";

interface Options {
  current: string | null;
  /** The terminals that get the theme, or null for all that have none of their own. */
  terminals: readonly string[] | null;
  choose: (theme: string | null) => unknown;
}

export const themeTitle = (name: string): string =>
  name.replaceAll("-", " ").replace(/(?<!\S)\S/g, (letter) => letter.toUpperCase());

export async function pickTheme({ current, terminals, choose }: Options): Promise<void> {
  const names = [...collection("palettes").value.keys()].sort();
  const items = (terminals ? [null, ...names] : names).map((theme) => ({
    id: theme ?? "",
    title: theme ? themeTitle(theme) : "Follow the app",
    hint: theme === current ? "Current" : undefined,
    icon: swatchOf(themeNamed(theme)),
    run: () => choose(theme),
  }));
  await showPalette({
    title: "Terminal theme",
    sources: [{ id: "themes", title: "Themes", items: () => items }],
    start: `themes ${current ?? ""}`,
    onHighlight: ({ id }) => (themePreview.value = { theme: id || null, terminals }),
    footer: ({ id }) => <Sample palette={themeNamed(id || null)} />,
  });
  themePreview.value = null;
}

/** Shows a theme where no terminal is in view. */
function Sample({ palette: { background, foreground, ansi } }: { palette: Palette }) {
  return (
    <div class="theme-sample row" style={{ background, color: foreground }} aria-hidden="true">
      <span class="grow mono">$ git status</span>
      {ansi.map((color, at) => (
        <span key={at} class="swatch" style={{ background: color }} />
      ))}
    </div>
  );
}
