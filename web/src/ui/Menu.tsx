/** Drop-down and context menus. */
import { useLayoutEffect, useRef } from "preact/hooks";
import type { Icon } from "./Button";
import { useClickGuard } from "./clickGuard";
import { showDialog } from "./Dialog";
import { attempt } from "./toast";

const EDGE_MARGIN = 8;

export interface MenuItem {
  label: string;
  icon?: Icon;
  /** Shown at the right, such as a shortcut. */
  hint?: string;
  danger?: boolean;
  disabled?: boolean;
  /** A failure is shown in a toast. */
  run: () => unknown;
}

/** Falsy entries are left out, as are separators with nothing to separate. */
export type MenuEntry = MenuItem | "separator" | false | null | undefined;

interface Point {
  x: number;
  y: number;
}

/** Open a menu at a point, at the pointer for a `contextmenu` event, or else under the element. */
export function showMenu(at: Event | Element | Point, entries: readonly MenuEntry[]): void {
  if (at instanceof Event) {
    at.preventDefault();
    at.stopPropagation();
  }
  const point = pointOf(at);
  const opener = document.activeElement as HTMLElement | null;
  // Everything outside a modal dialog is inert, so a menu opened from one must be inside it.
  const parent = opener?.closest("dialog") ?? document.querySelector("main") ?? document.body;
  void showDialog<MenuItem>(
    (close) => <Menu entries={dropEmptyEntries(entries)} point={point} close={close} />,
    parent,
  ).then((chosen) => {
    if (document.activeElement === document.body) opener?.focus();
    if (chosen) void attempt(chosen.run);
  });
}

function pointOf(at: Event | Element | Point): Point {
  if (!(at instanceof Event || at instanceof Element)) return at;
  if (at instanceof MouseEvent && at.type === "contextmenu") return { x: at.x, y: at.y };
  const box = (at instanceof Event ? (at.currentTarget as Element) : at).getBoundingClientRect();
  return { x: box.left, y: box.bottom + 2 };
}

function dropEmptyEntries(entries: readonly MenuEntry[]): (MenuItem | "separator")[] {
  const kept: (MenuItem | "separator")[] = [];
  for (const entry of entries) {
    if (entry && (entry !== "separator" || typeof kept.at(-1) === "object")) kept.push(entry);
  }
  return kept.at(-1) === "separator" ? kept.slice(0, -1) : kept;
}

function Menu(props: {
  entries: (MenuItem | "separator")[];
  point: Point;
  close: (chosen?: MenuItem) => void;
}) {
  const { entries, point, close } = props;
  const ref = useRef<HTMLDivElement>(null);
  const buttons = () => [...ref.current!.querySelectorAll<HTMLElement>("button:enabled")];

  useLayoutEffect(() => {
    const menu = ref.current!;
    menu.showPopover();
    const fit = (start: number, size: number, room: number) =>
      `${Math.max(EDGE_MARGIN, Math.min(start, room - size - EDGE_MARGIN))}px`;
    menu.style.left = fit(point.x, menu.offsetWidth, innerWidth);
    menu.style.top = fit(point.y, menu.offsetHeight, innerHeight);
    (buttons()[0] ?? menu).focus();
    const leave = (event: Event) => {
      if (!(event.target instanceof Node && menu.contains(event.target))) close();
    };
    const listening = new AbortController();
    addEventListener("pointerdown", leave, { capture: true, signal: listening.signal });
    addEventListener("focusin", leave, { signal: listening.signal });
    addEventListener("blur", leave, { signal: listening.signal });
    return () => listening.abort();
  }, []);

  const onKeyDown = (event: KeyboardEvent) => {
    event.stopPropagation();
    if (event.key === "Enter" || event.key === " ") return;
    event.preventDefault();
    if (event.key === "Escape" || event.key === "Tab") return close();
    const all = buttons();
    const at = all.indexOf(document.activeElement as HTMLElement);
    const index = { ArrowDown: (at + 1) % all.length, ArrowUp: at - 1, Home: 0, End: -1 }[
      event.key
    ];
    const typed = (item: HTMLElement) => item.innerText.toLowerCase().startsWith(event.key);
    const next = index === undefined ? [...all.slice(at + 1), ...all].find(typed) : all.at(index);
    next?.focus();
  };

  return (
    <div
      ref={ref}
      class="menu"
      role="menu"
      aria-label="Actions"
      popover="manual"
      tabIndex={-1}
      onKeyDown={onKeyDown}
      onContextMenu={(event) => event.preventDefault()}
    >
      {entries.map((entry) =>
        entry === "separator" ? <hr /> : <MenuButton entry={entry} close={close} />,
      )}
    </div>
  );
}

function MenuButton({ entry, close }: { entry: MenuItem; close: (chosen: MenuItem) => void }) {
  const ref = useClickGuard<HTMLButtonElement>(!!entry.danger);
  const Icon = entry.icon;
  return (
    <button
      ref={ref}
      type="button"
      class={`menu-item row ${entry.danger ? "danger" : ""}`}
      role="menuitem"
      disabled={entry.disabled}
      onPointerMove={(event) => event.currentTarget.focus()}
      onClick={() => close(entry)}
    >
      <span class="menu-icon">{Icon && <Icon size={15} />}</span>
      <span class="grow truncate">{entry.label}</span>
      {entry.hint && (
        <span class="menu-hint" aria-hidden="true">
          {entry.hint}
        </span>
      )}
    </button>
  );
}
