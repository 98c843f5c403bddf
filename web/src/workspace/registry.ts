/** What features add to the app. Each `register…` is called once, as the feature's module loads. */
import { signal, type ReadonlySignal } from "@preact/signals";
import type { ComponentType } from "preact";
import type { Terminal } from "../protocol/generated";
import { attempt, type Icon, type MenuEntry } from "../ui";
import type { Place, Project } from "./grouping";

/** Functions such as `when`, `items` and `count` may read signals, and are then kept current. */
export interface Action {
  /** Stable, since users bind keys to it in their settings: `area.verb`. */
  id: string;
  title: string;
  icon?: Icon;
  /** The default: `Leader G`, `Leader Shift+G` or a chord such as `Ctrl+Shift+F`. */
  shortcut?: string;
  /** More words by which the palette finds it. */
  keywords?: string;
  /** Actions that differ only in direction share one line, of this name, in the sheet of keys. */
  family?: string;
  /** It runs again and again while its key is held. */
  repeats?: boolean;
  when?: () => boolean;
  /** A failure is shown in a toast. */
  run: () => unknown;
}

export interface PaletteItem {
  id: string;
  title: string;
  detail?: string;
  keywords?: string;
  hint?: string;
  /** A shortcut, drawn as key caps in place of the hint. */
  keys?: readonly string[];
  icon?: Icon | ComponentType<{ size: number }>;
  run: () => unknown;
}

export interface PaletteSource {
  id: string;
  /** The heading over its items. */
  title: string;
  order?: number;
  /** The palette filters and ranks these by the query. */
  items: (query: string) => PaletteItem[];
}

interface SlotProps {
  /** Icon buttons at the top of the sidebar. */
  "sidebar-header": object;
  /** Lines or buttons above the sidebar's connection status. */
  "sidebar-footer": object;
  /** Badges or icon buttons in the header of a terminal's pane. */
  "pane-header": { terminal: Terminal };
  /** Buttons on the screen that shows while there is no terminal. */
  welcome: object;
  /** Always mounted while signed in. */
  overlay: object;
}

export type SlotName = keyof SlotProps;

export interface SlotItem<Name extends SlotName> {
  id: string;
  order?: number;
  component: ComponentType<SlotProps[Name]>;
}

export interface MenuTargets {
  terminal: Terminal;
  worktree: Place;
  project: Project;
  host: { location: string };
  /** The menu beside the new terminal button, for the current worktree. */
  new: Place | null;
}

interface View<Props> {
  id: string;
  title: string;
  icon?: Icon;
  order?: number;
  component: ComponentType<Props>;
}

/** A tab of the panel to the right of a terminal. The app draws the panel's frame. */
export type RightPanelTab = View<{ terminal: Terminal }>;
/** Fills the main area, under a header with its title. `params` survive a reload. */
export type Page = View<{ params: Record<string, string> }>;
export type PhoneTab = View<object> & { icon: Icon; count?: () => number };
/** With the id of a `config.toml` section, it is drawn under that section's own fields. */
export type SettingsSection = View<object>;

class Registry<T extends { id: string; order?: number }> {
  readonly #items = signal<readonly T[]>([]);
  readonly all: ReadonlySignal<readonly T[]> = this.#items;

  /** Gives a function that takes the item out again. */
  readonly add = (item: T): (() => void) => {
    const others = () => this.#items.peek().filter((other) => other.id !== item.id);
    this.#items.value = [...others(), item].sort((a, b) => (a.order ?? 50) - (b.order ?? 50));
    return () => void (this.#items.value = others());
  };

  get(id: string | undefined): T | undefined {
    return this.#items.value.find((item) => item.id === id);
  }
}

export const actions = new Registry<Action>();
export const paletteSources = new Registry<PaletteSource>();
export const rightPanelTabs = new Registry<RightPanelTab>();
export const pages = new Registry<Page>();
export const phoneTabs = new Registry<PhoneTab>();
export const settingsSections = new Registry<SettingsSection>();
export const placeSources = signal<readonly (() => readonly Place[])[]>([]);

export const slots: { [Name in SlotName]: Registry<SlotItem<Name>> } = {
  "sidebar-header": new Registry(),
  "sidebar-footer": new Registry(),
  "pane-header": new Registry(),
  welcome: new Registry(),
  overlay: new Registry(),
};

type MenuSource<Kind extends keyof MenuTargets> = (target: MenuTargets[Kind]) => MenuEntry[];

const menus: { [Kind in keyof MenuTargets]: MenuSource<Kind>[] } = {
  terminal: [],
  worktree: [],
  project: [],
  host: [],
  new: [],
};

export const available = (action: Action): boolean => action.when?.() ?? true;

export function runAction(id: string): void {
  const action = actions.get(id);
  if (action && available(action)) void attempt(action.run);
}

export const registerAction = actions.add;
export const registerPaletteSource = paletteSources.add;
export const registerRightPanelTab = rightPanelTabs.add;
export const registerPage = pages.add;
export const registerPhoneTab = phoneTabs.add;
export const registerSettingsSection = settingsSections.add;

export function registerSlot<Name extends SlotName>(name: Name, item: SlotItem<Name>): () => void {
  return slots[name].add(item);
}

export function registerMenu<Kind extends keyof MenuTargets>(
  kind: Kind,
  entries: MenuSource<Kind>,
): void {
  menus[kind].push(entries);
}

/** Worktrees, or plain folders, for the sidebar to show even with no terminal in them. */
export function registerPlaces(source: () => readonly Place[]): void {
  placeSources.value = [...placeSources.peek(), source];
}

export function registeredEntries<Kind extends keyof MenuTargets>(
  kind: Kind,
  target: MenuTargets[Kind],
): MenuEntry[] {
  return menus[kind].flatMap((entries) => entries(target));
}
