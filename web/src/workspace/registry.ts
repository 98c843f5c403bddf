/**
 * What features add to the app: actions, pages, panels, menu entries and more. A feature calls the
 * `register…` functions from its install function, and the frame draws what it finds here.
 *
 * Functions such as `when`, `items` and `count` may read signals, and what they drive is then kept
 * current. Items are sorted by `order` (50 if absent), and then by when they were registered.
 */
import { signal, type ReadonlySignal } from "@preact/signals";
import type { ComponentType } from "preact";
import type { Invocation, Query, Terminal } from "../protocol/generated";
import { attempt, type Icon, type MenuEntry } from "../ui";
import type { Place, ProjectRef, Task } from "./grouping";

/** Something that the user can run from the palette, a shortcut or a button. */
export interface Action {
  /** Of the form `area.verb`. It must not change, because users bind keys to it in the settings. */
  id: string;
  title: string;
  icon?: Icon;
  /** The default shortcut: `Leader G`, `Leader Shift+G` or a chord such as `Ctrl+Shift+F`. */
  shortcut?: string;
  /** More words by which the palette finds it. */
  keywords?: string;
  /** Actions with the same family share one line, of that name, in the sheet of shortcuts. */
  family?: string;
  /** Whether the action repeats while its key is held. */
  repeats?: boolean;
  /** Whether the action is available now. Without it, the action always is. */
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
  /** The keys of a shortcut, drawn as key caps. */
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

/** The worktree that a review column or the Changes panel shows. */
export interface ReviewSubject {
  place: Place;
  /** Null for a worktree that is reviewed without a run. */
  run: Invocation | null;
  /** The terminal of its agent, if it has one. */
  agent: string | null;
  /** The tree on screen, or null while it loads. */
  tree: string | null;
}

/** A key that works while a review has the focus. */
export interface ReviewKey {
  id: string;
  /** As in `KeyboardEvent.key`. */
  key: string;
  title: string;
  run: (subject: ReviewSubject) => unknown;
}

/** The places in the frame where features can add components, with the props of each. */
export interface SlotProps {
  /** Icon buttons at the top of the sidebar. */
  "sidebar-header": object;
  /** Lines or buttons above the sidebar's connection status. */
  "sidebar-footer": object;
  /** Badges or icon buttons in the header of a terminal's pane. */
  "pane-header": { terminal: Terminal };
  /** Icons after the name in a worktree's row of the sidebar. */
  "worktree-row": { place: Place };
  /** Between a conversation and its prompt box. */
  "conversation-footer": { terminal: Terminal };
  /** The middle of the screen that shows while there is no terminal. */
  welcome: object;
  /** Banners at the top of the inbox on a phone. */
  "phone-inbox": object;
  /** Results from elsewhere than open terminals, at the top of the search page. */
  "search-results": { query: Query };
  /** Always mounted while signed in. */
  overlay: object;
  /** Small badges in the header of a review column and of the Changes panel. */
  "review-badges": ReviewSubject;
  /** Buttons beside Keep. A column may be 330 px wide, so icon buttons fit best. */
  "review-actions": ReviewSubject;
  /** Banners between that header and the diff. */
  "review-banners": ReviewSubject;
  /** Buttons in the review page's toolbar, which gets the worktree of each column. */
  "review-toolbar": { places: readonly Place[] };
  /** A line under the text of a notice. A button with `data-choice` is pressed by that key. */
  notice: { terminal: Terminal };
}

export type SlotName = keyof SlotProps;

export interface SlotItem<Name extends SlotName> {
  id: string;
  order?: number;
  component: ComponentType<SlotProps[Name]>;
}

/** The menus to which features can add entries, with what each menu is opened on. */
export interface MenuTargets {
  terminal: Terminal;
  worktree: Place;
  project: ProjectRef;
  host: { location: string };
  /** The menu beside the new terminal button, for the current worktree. */
  new: Place | null;
  /** Rows of the fleet view. An entry's `hint` is its key there. */
  tasks: readonly Task[];
}

interface TitledComponent<Props> {
  id: string;
  title: string;
  icon?: Icon;
  order?: number;
  component: ComponentType<Props>;
}

/** A tab of the panel to the right of a terminal. The app draws the panel's frame. */
export type RightPanelTab = TitledComponent<{ terminal: Terminal }>;
/** A page fills the main area, under a header with its title. Its `params` survive a reload. */
export type Page = TitledComponent<{ params: Record<string, string> }>;
/** A tab at the bottom of a phone's screen. `count` is shown as a badge. */
export type PhoneTab = TitledComponent<object> & { icon: Icon; count?: () => number };
/** Part of the settings page. If its id names a `config.toml` section, it goes under that one. */
export type SettingsSection = TitledComponent<object>;

const DEFAULT_ORDER = 50;

class Registry<T extends { id: string; order?: number }> {
  readonly #items = signal<readonly T[]>([]);
  readonly all: ReadonlySignal<readonly T[]> = this.#items;

  /** Adds an item, replacing any with the same id. */
  readonly add = (item: T): void => {
    const others = this.#items.peek().filter((other) => other.id !== item.id);
    this.#items.value = [...others, item].sort(
      (a, b) => (a.order ?? DEFAULT_ORDER) - (b.order ?? DEFAULT_ORDER),
    );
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
export const reviewKeys = new Registry<ReviewKey>();
export const placeSources = signal<readonly (() => readonly Place[])[]>([]);

export const slots: { [Name in SlotName]: Registry<SlotItem<Name>> } = {
  "sidebar-header": new Registry(),
  "sidebar-footer": new Registry(),
  "pane-header": new Registry(),
  "worktree-row": new Registry(),
  "conversation-footer": new Registry(),
  welcome: new Registry(),
  "phone-inbox": new Registry(),
  "search-results": new Registry(),
  overlay: new Registry(),
  "review-badges": new Registry(),
  "review-actions": new Registry(),
  "review-banners": new Registry(),
  "review-toolbar": new Registry(),
  notice: new Registry(),
};

type MenuSource<Kind extends keyof MenuTargets> = (target: MenuTargets[Kind]) => MenuEntry[];

const menus: { [Kind in keyof MenuTargets]: MenuSource<Kind>[] } = {
  terminal: [],
  worktree: [],
  project: [],
  host: [],
  new: [],
  tasks: [],
};

export const isAvailable = (action: Action): boolean => action.when?.() ?? true;

/** Runs an action if it is available. A failure is shown in a toast. */
export function runAction(id: string): void {
  const action = actions.get(id);
  if (action && isAvailable(action)) void attempt(action.run);
}

export const registerAction = actions.add;
export const registerPaletteSource = paletteSources.add;
export const registerRightPanelTab = rightPanelTabs.add;
export const registerPage = pages.add;
export const registerPhoneTab = phoneTabs.add;
export const registerSettingsSection = settingsSections.add;
export const registerReviewKey = reviewKeys.add;

export function registerSlot<Name extends SlotName>(name: Name, item: SlotItem<Name>): void {
  slots[name].add(item);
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

export function registeredMenuEntries<Kind extends keyof MenuTargets>(
  kind: Kind,
  target: MenuTargets[Kind],
): MenuEntry[] {
  return menus[kind].flatMap((entries) => entries(target));
}
