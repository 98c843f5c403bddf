/** A build step that takes the terminal colours of well-known themes from the tm-themes package. */
import { readFileSync } from "node:fs";
import { themes } from "tm-themes";
import type { Plugin } from "vite";

/** The families that we ship. Each is under the MIT licence. */
const FAMILIES =
  /^(ayu|catppuccin|dracula|everforest|github-.*-(default|dimmed)|gruvbox|kanagawa|monokai|night-owl|nord|one-dark|rose-pine|solarized|tokyo-night|vitesse)/;
const ANSI = ["Black", "Red", "Green", "Yellow", "Blue", "Magenta", "Cyan", "White"];

const read = (path: string) => readFileSync(`node_modules/tm-themes/${path}`, "utf8");

function paletteOf(name: string) {
  const { colors } = JSON.parse(read(`themes/${name}.json`)) as { colors: Record<string, string> };
  const color = (...keys: string[]): string => {
    const found = keys.map((key) => colors[key]).find(Boolean) ?? "";
    const long = found.length < 7 ? found.replace(/\w/g, "$&$&") : found;
    if (!/^#\w{6}/.test(long)) throw new Error(`the theme ${name} has no ${keys[0]}`);
    return long.slice(0, 7).toLowerCase(); // Without any transparency.
  };
  const foreground = color("terminal.foreground", "editor.foreground");
  return {
    foreground,
    background: color("editor.background"),
    cursor: color("terminalCursor.foreground", "editorCursor.foreground", "editor.foreground"),
    ansi: ["", "Bright"].flatMap((shade) =>
      ANSI.map((hue) => color(`terminal.ansi${shade}${hue}`)),
    ),
  };
}

export function bundleThemes(): Plugin {
  return {
    name: "bundle-themes",
    generateBundle() {
      const names = themes.filter(({ name }) => FAMILIES.test(name)).map(({ name }) => name);
      const palettes = Object.fromEntries(names.map((name) => [name, paletteOf(name)]));
      this.emitFile({ type: "asset", fileName: "themes.json", source: JSON.stringify(palettes) });
      this.emitFile({ type: "asset", fileName: "licences/themes.txt", source: read("NOTICE") });
    },
  };
}
