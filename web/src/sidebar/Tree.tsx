/** The tree of hosts, projects, worktrees and terminals, with its keyboard and pointer handling. */
import { Ellipsis, Plus, Search, SquareTerminal } from "lucide-preact";
import { useLayoutEffect, useState } from "preact/hooks";
import { attempt, Empty, IconButton, showMenu, VirtualList } from "../ui";
import { dragSource } from "../widgets/drag";
import { unreadIds } from "../workspace/derived";
import { statusOf } from "../workspace/describe";
import { isPhone, mediaQuery } from "../workspace/device";
import { askName } from "../workspace/edits";
import { closeTerminals } from "../workspace/lifecycle";
import { activeId, focusActive, openTerminal } from "../workspace/navigation";
import { newTerminalIn, rowMenu, targetsOf } from "./menus";
import type { SidebarRow } from "./policy";
import { hasTwoLines, HeadingRow, TerminalRow } from "./rows";
import {
  filterText,
  fold,
  rows,
  select,
  selectBetween,
  selectedIds,
  toggleSelected,
} from "./state";

const PAGE_ROWS = 15;
const touch = mediaQuery("(pointer: coarse)");

/** Groups at the top level have a gap above them. */
function heightOf(row: SidebarRow): number {
  const line = touch.value ? 42 : 28;
  if (row.kind === "terminal") return hasTwoLines(row) ? line + 15 : line;
  return row.depth === 0 ? line + 8 : line;
}

function enter(row: SidebarRow): void {
  if (row.kind === "terminal") {
    select([]);
    openTerminal(row.key, { focus: !isPhone.value });
  } else if (row.kind === "worktree" && !row.terminals.length) void attempt(newTerminalIn(row));
  else fold(row.key, !row.folded);
}

export function Tree() {
  const all = rows.value;
  const [cursorKey, setCursor] = useState(activeId.value);
  const [anchorKey, setAnchor] = useState(cursorKey);
  useLayoutEffect(() => {
    setCursor(activeId.value);
    setAnchor(activeId.value);
  }, [activeId.value]);
  const indexOf = (key: string | null) => all.findIndex((row) => row.key === key);
  const firstMatch = filterText.value ? all.findIndex(({ kind }) => kind === "terminal") : 0;
  const cursor = indexOf(cursorKey) < 0 ? Math.max(0, firstMatch) : indexOf(cursorKey);

  if (!all.length) {
    return filterText.value ? (
      <Empty icon={Search} title="No terminal matches" />
    ) : (
      <Empty icon={SquareTerminal} title="No terminals" />
    );
  }

  const goTo = (index: number, extend = false) => {
    const to = Math.max(0, Math.min(all.length - 1, index));
    setCursor(all[to]!.key);
    if (extend) selectBetween(indexOf(anchorKey) < 0 ? cursor : indexOf(anchorKey), to);
    else setAnchor(all[to]!.key);
  };

  const onKeyDown = (event: KeyboardEvent) => {
    const row = all[cursor]!;
    const heading = row.kind !== "terminal";
    const step = (by: number) => () => goTo(cursor + by, event.shiftKey);
    const parent = all.findLastIndex(({ depth }, at) => at < cursor && depth < row.depth);
    const menu = () => showMenu(document.getElementById(`tree-row-${cursor}`)!, rowMenu(row));
    const keys: Record<string, (() => unknown) | false> = {
      ArrowDown: step(1),
      ArrowUp: step(-1),
      PageDown: step(PAGE_ROWS),
      PageUp: step(-PAGE_ROWS),
      Home: step(-all.length),
      End: step(all.length),
      ArrowLeft: () => (heading && !row.folded ? fold(row.key, true) : parent >= 0 && goTo(parent)),
      ArrowRight: () => heading && (row.folded ? fold(row.key, false) : goTo(cursor + 1)),
      Enter: () => enter(row),
      " ": () => (heading ? select(row.terminals.map(({ id }) => id)) : toggleSelected(row.key)),
      a: (event.ctrlKey || event.metaKey) && (() => selectBetween(0, all.length)),
      Escape: () => (selectedIds.value.size ? select([]) : focusActive()),
      Delete: !heading && (() => closeTerminals(targetsOf(row))),
      F2: !heading && (() => askName(row.terminal)),
      "/": () => document.getElementById("sidebar-filter")?.focus(),
      m: !event.ctrlKey && !event.metaKey && menu,
      ContextMenu: menu,
      F10: event.shiftKey && menu,
    };
    const handle = keys[event.key];
    if (!handle) return;
    event.preventDefault();
    handle();
  };

  const onClick = (event: MouseEvent, row: SidebarRow, index: number) => {
    if ((event.target as Element).closest("button")) return;
    goTo(index, event.shiftKey);
    if (event.shiftKey) return;
    if (row.kind === "terminal" && (event.ctrlKey || event.metaKey)) toggleSelected(row.key);
    else enter(row);
  };

  return (
    <VirtualList
      class="tree"
      role="tree"
      aria-label="Terminals"
      aria-multiselectable="true"
      aria-activedescendant={`tree-row-${cursor}`}
      tabIndex={0}
      data-start
      items={all}
      rowHeight={heightOf}
      rowKey={({ key }) => key}
      reveal={indexOf(cursorKey) < 0 && !filterText.value ? undefined : cursor}
      onKeyDown={onKeyDown}
    >
      {(row, index) => (
        <div
          id={`tree-row-${index}`}
          class={`tree-row row ${index === cursor ? "cursor" : ""}`}
          role="treeitem"
          aria-level={row.depth + 1}
          data-kind={row.kind}
          style={{ "--depth": row.depth }}
          onClick={(event) => onClick(event, row, index)}
          onContextMenu={(event) => showMenu(event, rowMenu(row))}
          {...(row.kind === "terminal"
            ? terminalProps(row)
            : {
                "aria-expanded": !row.folded,
                "data-worktree": row.kind === "worktree" ? row.group.place?.worktree : undefined,
              })}
        >
          {row.kind === "terminal" ? <TerminalRow row={row} /> : <HeadingRow row={row} />}
          <span
            class="tree-buttons"
            aria-hidden={!touch.value}
            onMouseDown={(event) => event.preventDefault()}
          >
            {row.kind !== "terminal" && (
              <IconButton
                icon={Plus}
                label="New terminal here"
                tabIndex={-1}
                onClick={() => void attempt(newTerminalIn(row))}
              />
            )}
            <IconButton
              icon={Ellipsis}
              label="More"
              tabIndex={-1}
              onClick={(event) => showMenu(event, rowMenu(row))}
            />
          </span>
        </div>
      )}
    </VirtualList>
  );
}

function terminalProps({ terminal, group }: SidebarRow & { kind: "terminal" }) {
  const { id, lifetime } = terminal;
  return {
    "aria-selected": selectedIds.value.has(id),
    "aria-current": activeId.value === id || undefined,
    "data-terminal-id": id,
    "data-worktree": group?.place?.worktree,
    "data-status": statusOf(terminal).kind,
    "data-lifetime": lifetime,
    "data-unread": unreadIds.value.has(id) ? "true" : undefined,
    ...dragSource(id),
  };
}
