/** The command palette. With its own `sources`, it is also a picker for any list. */
import { Search } from "lucide-preact";
import type { ComponentChildren } from "preact";
import { useLayoutEffect, useState } from "preact/hooks";
import { KeyCaps } from "../shortcuts/KeyCaps";
import { attempt, Dialog, Empty, showDialog, VirtualList } from "../ui";
import { paletteSources, type PaletteItem, type PaletteSource } from "../workspace/registry";
import "./palette.css";
import { rank } from "./policy";

const ROW_HEIGHT = 34;
const HEADING_HEIGHT = 26;
const VISIBLE_ROWS = 12;
/** Before anything is typed, every source but the last shows only this many items. */
const FIRST_ITEMS = 5;

interface Options {
  /** The dialog's name and the field's placeholder. */
  title?: string;
  /** The default is every registered source. */
  sources?: readonly PaletteSource[];
  /** What to say when the sources have nothing at all. */
  empty?: string;
  /** The item that is highlighted at first, as `SOURCE_ID ITEM_ID`. */
  start?: string;
  onHighlight?: (item: PaletteItem) => unknown;
  /** Drawn under the list, for the highlighted item. */
  footer?: (item: PaletteItem) => ComponentChildren;
}

const heightOf = ({ heading }: { heading: string | null }) =>
  ROW_HEIGHT + (heading ? HEADING_HEIGHT : 0);

export async function showPalette(options: Options = {}): Promise<void> {
  const chosen = await showDialog<PaletteItem>((close) => <Palette {...options} close={close} />);
  if (chosen) await attempt(chosen.run);
}

function Palette({ close, ...options }: Options & { close: (item?: PaletteItem) => void }) {
  const { title = "Command palette", sources = paletteSources.all.value } = options;
  const [query, setQuery] = useState("");
  const [chosenKey, choose] = useState(options.start ?? null);
  const rowsFor = (typed: string) => {
    const sections = sources.map((source) => {
      const brief = !typed.trim() && source !== sources.at(-1);
      return { ...source, items: source.items(typed).slice(0, brief ? FIRST_ITEMS : undefined) };
    });
    return rank(sections, typed).flatMap(({ id, title: section, items }) =>
      items.map((item, at) => ({
        item,
        key: `${id} ${item.id}`,
        heading: at === 0 && sources.length > 1 ? section : null,
      })),
    );
  };
  const rows = rowsFor(query);
  const at = Math.max(
    0,
    rows.findIndex(({ key }) => key === chosenKey),
  );
  const highlighted = rows[at]?.item;
  useLayoutEffect(
    () => void (highlighted && options.onHighlight?.(highlighted)),
    [highlighted?.id],
  );

  const onKeyDown = (event: KeyboardEvent & { currentTarget: HTMLInputElement }) => {
    const page = VISIBLE_ROWS - 1;
    const to = {
      ArrowDown: (at + 1) % rows.length,
      ArrowUp: at - 1,
      PageDown: Math.min(at + page, rows.length - 1),
      PageUp: Math.max(at - page, 0),
    }[event.key];
    if (to === undefined && event.key !== "Enter") return;
    event.preventDefault();
    if (to !== undefined) return choose(rows.at(to)?.key ?? null);
    // Enter can arrive before the last letter is rendered, so read the query from the field.
    const typed = event.currentTarget.value;
    const row = typed === query ? rows[at] : rowsFor(typed)[0];
    if (row) close(row.item);
  };

  return (
    <Dialog title={title} onClose={() => close()} width={660} bare>
      <div class="palette-field row">
        <Search size={16} />
        <input
          role="combobox"
          aria-label={title}
          aria-expanded={rows.length > 0}
          aria-controls="palette-list"
          aria-activedescendant={rows.length ? `palette-item-${at}` : undefined}
          placeholder={options.title ?? "Go to a terminal, or run an action"}
          autocomplete="off"
          autocapitalize="off"
          spellcheck={false}
          value={query}
          onInput={(event) => (setQuery(event.currentTarget.value), choose(null))}
          onKeyDown={onKeyDown}
        />
      </div>
      {rows.length === 0 ? (
        <Empty title={query ? `Nothing matches “${query}”` : (options.empty ?? "Nothing here")} />
      ) : (
        <VirtualList
          id="palette-list"
          class="palette-list"
          role="listbox"
          aria-label="Results"
          style={{
            flexBasis: `${rows.slice(0, VISIBLE_ROWS).reduce((sum, row) => sum + heightOf(row), 0)}px`,
          }}
          items={rows}
          rowHeight={heightOf}
          rowKey={({ key }) => key}
          reveal={at}
          onMouseDown={(event) => event.preventDefault()}
        >
          {({ item, key, heading }, index) => (
            <>
              {heading && (
                <div class="caption palette-heading" aria-hidden="true">
                  {heading}
                </div>
              )}
              <div
                id={`palette-item-${index}`}
                class="palette-item row"
                role="option"
                aria-selected={index === at}
                onPointerMove={(event) => (event.movementX || event.movementY) && choose(key)}
                onClick={() => close(item)}
              >
                <span class="menu-icon">{item.icon && <item.icon size={15} />}</span>
                <span class="truncate palette-title">{item.title}</span>
                <span class="truncate grow muted">{item.detail}</span>
                {item.hint && <span class="menu-hint">{item.hint}</span>}
                {item.keys && <KeyCaps keys={item.keys} />}
              </div>
            </>
          )}
        </VirtualList>
      )}
      {highlighted && options.footer?.(highlighted)}
    </Dialog>
  );
}
