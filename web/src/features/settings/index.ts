/** The settings page, the actions that open it, and actions for the theme and the font size. */
import { AArrowDown, AArrowUp, Keyboard, Monitor, Moon, Settings, Sun } from "lucide-preact";
import { call, settings } from "../../link";
import { openPage } from "../../workspace/navigation";
import {
  registerAction,
  registerPage,
  registerPaletteSource,
  registerSettingsSection,
} from "../../workspace/registry";
import { SECTIONS, SettingsPage } from "./SettingsPage";
import { ShortcutEditor } from "./ShortcutEditor";

const setAppearance = (name: string, value: unknown) =>
  call("settings.set", { key: ["appearance", name], value });

const settingItems = SECTIONS.filter(({ keyed }) => !keyed).flatMap((section) =>
  section.settings.map(({ name, label }) => ({
    id: `${section.name}.${name}`,
    title: `Setting: ${label}`,
    detail: section.title,
    icon: Settings,
    run: () => openPage("settings", { search: `${section.name}.${name}` }),
  })),
);

export function installSettings(): void {
  registerPage({ id: "settings", title: "Settings", icon: Settings, component: SettingsPage });
  registerSettingsSection({ id: "shortcuts", title: "Shortcuts", component: ShortcutEditor });

  registerAction({
    id: "settings.open",
    title: "Settings",
    icon: Settings,
    shortcut: "Leader ,",
    keywords: "preferences config",
    run: () => openPage("settings"),
  });
  registerAction({
    id: "settings.shortcuts",
    title: "Keyboard shortcuts",
    icon: Keyboard,
    shortcut: "Leader ?",
    keywords: "keys help",
    run: () => openPage("settings", { section: "shortcuts" }),
  });

  for (const [theme, icon] of [
    ["light", Sun],
    ["dark", Moon],
    ["system", Monitor],
  ] as const) {
    registerAction({
      id: `theme.${theme}`,
      title: `Use ${theme} theme`,
      icon,
      when: () => settings.value.appearance.theme !== theme,
      run: () => setAppearance("theme", theme),
    });
  }

  for (const [word, step, icon] of [
    ["larger", 1, AArrowUp],
    ["smaller", -1, AArrowDown],
  ] as const) {
    registerAction({
      id: `font.${word}`,
      title: `Make text ${word}`,
      icon,
      keywords: "font size zoom",
      run: () => setAppearance("font_size", settings.value.appearance.font_size + step),
    });
  }

  registerPaletteSource({
    id: "settings",
    title: "Settings",
    order: 90,
    items: (query) => (query ? settingItems : []),
  });
}
