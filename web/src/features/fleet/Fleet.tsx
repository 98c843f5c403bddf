/** The fleet view: every task in one table, with its keyboard and pointer handling. */
import { ArrowDown, ArrowUp, ListTodo, Plus, Search } from "lucide-preact";
import { useLayoutEffect, useRef } from "preact/hooks";
import { loaded } from "../../link";
import { attempt, Button, Empty, Loading, showMenu, VirtualList, type MenuItem } from "../../ui";
import { ActionButton } from "../../widgets/ActionButton";
import { isPhone } from "../../workspace/device";
import { runAction } from "../../workspace/registry";
import { moveInQueue, openTask, taskMenu } from "./actions";
import "./fleet.css";
import { GROUP_TITLES, isHeading, type FleetLine, type FleetRow } from "./policy";
import { TaskCells } from "./Row";
import {
  allRows,
  cursorId,
  filter,
  lines,
  ResourceSampler,
  selectedIds,
  sort,
  sortBy,
  toggleSelected,
  type SortColumn,
} from "./state";

const PAGE_ROWS = 15;
const heightOf = (line: FleetLine) => (isPhone.value && !isHeading(line) ? 58 : 28);
const rowsOf = (line: FleetLine) => (isHeading(line) ? line.rows : [line]);
const shownRows = () => lines.value.filter((line): line is FleetRow => !isHeading(line));
/** A row that the filter hides is never acted on, even if it was selected. */
const selectedRows = () => shownRows().filter(({ id }) => selectedIds.value.has(id));
const itemsFor = (rows: readonly FleetRow[]) =>
  taskMenu(rows).filter((entry): entry is MenuItem => !!entry && entry !== "separator");

export function Fleet() {
  const ref = useRef<HTMLDivElement>(null);
  const focus = (selector: string) => ref.current?.querySelector<HTMLElement>(selector)?.focus();
  const ready = loaded("runs").value;
  useLayoutEffect(() => void (isPhone.value || focus(".fleet-table")), [ready]);
  if (!ready) return <Loading />;
  const hasLanded = allRows.value.some(({ group }) => group === "landed");
  return (
    <div ref={ref} class="fleet fill">
      <div class="toolbar row">
        <input
          class="input fleet-filter"
          type="search"
          aria-label="Filter tasks"
          placeholder="Filter"
          value={filter.value}
          onInput={(event) => (filter.value = event.currentTarget.value)}
          onKeyDown={({ key }) =>
            ["ArrowDown", "Enter", "Escape"].includes(key) && focus(".fleet-table")
          }
        />
        <SelectionBar />
        {hasLanded && (
          <Button guarded={false} onClick={() => runAction("archive.landed")}>
            Archive landed…
          </Button>
        )}
        <ActionButton id="archive.open" />
        <Button
          variant="primary"
          guarded={false}
          icon={Plus}
          onClick={() => runAction("command.run")}
        >
          New task
        </Button>
      </div>
      {lines.value.length ? (
        <Table focusFilter={() => focus(".fleet-filter")} />
      ) : filter.value ? (
        <Empty icon={Search} title="No task matches" />
      ) : (
        <Empty icon={ListTodo} title="No tasks yet">
          Each task that you start gets a row here, grouped by what it needs from you.
        </Empty>
      )}
      <KeyHints />
      <ResourceSampler />
    </div>
  );
}

function SelectionBar() {
  const rows = selectedRows();
  return (
    <span class="row grow">
      {rows.length > 0 && (
        <Button aria-haspopup="menu" onClick={(event) => showMenu(event, taskMenu(rows))}>
          {rows.length} selected…
        </Button>
      )}
    </span>
  );
}

function cursorIndex(): number {
  const found = lines.value.findIndex(({ id }) => id === cursorId.value);
  return found < 0 ? 1 : found;
}

/** The selection if there is one, or else the rows of the cursor's line. */
function targets(): FleetRow[] {
  const [selected, line] = [selectedRows(), lines.value[cursorIndex()]];
  return selected.length ? selected : line ? rowsOf(line) : [];
}

function KeyHints() {
  const own = itemsFor(targets()).filter(({ hint }) => hint);
  const hints = [
    ["Space", "Select"],
    ...own.map(({ hint, label }) => [hint, label]),
    ["/", "Filter"],
  ];
  return (
    <p class="fleet-hints muted truncate">
      {hints.map(([key, label]) => (
        <span key={key}>
          <kbd>{key}</kbd> {label}
        </span>
      ))}
    </p>
  );
}

function Table({ focusFilter }: { focusFilter: () => void }) {
  const all = lines.value;
  const cursor = cursorIndex();
  // The cursor is tied to a task at once, or a key could act on one that has just moved under it.
  useLayoutEffect(() => void (cursorId.value = all[cursor]!.id), [all[cursor]!.id]);

  const onKeyDown = (event: KeyboardEvent) => {
    if (event.target !== event.currentTarget) return;
    const line = all[cursor]!;
    const step = (by: number) => () => {
      const to = Math.max(0, Math.min(all.length - 1, cursor + by));
      cursorId.value = all[to]!.id;
      const passed = all.slice(Math.min(cursor, to), Math.max(cursor, to) + 1);
      if (event.shiftKey)
        selectedIds.value = new Set([...selectedIds.value, ...passed.map(({ id }) => id)]);
    };
    const reorder = (by: -1 | 1) => () =>
      !isHeading(line) &&
      moveInQueue(
        line,
        allRows.value.filter(({ run }) => run?.waiting),
        by,
      );
    const menu = () =>
      showMenu(document.getElementById(`fleet-line-${cursor}`)!, taskMenu(targets()));
    const keys: Record<string, (() => unknown) | false> = {
      ArrowDown: event.altKey ? reorder(1) : step(1),
      ArrowUp: event.altKey ? reorder(-1) : step(-1),
      PageDown: step(PAGE_ROWS),
      PageUp: step(-PAGE_ROWS),
      Home: step(-all.length),
      End: step(all.length),
      Enter: () => isHeading(line) || openTask(line),
      " ": () => toggleSelected(rowsOf(line)),
      Escape: selectedIds.value.size > 0 && (() => (selectedIds.value = new Set())),
      "/": focusFilter,
      m: menu,
      ContextMenu: menu,
    };
    const byHint = ({ hint }: MenuItem) =>
      !event.repeat && hint?.toLowerCase() === event.key.toLowerCase();
    const handle =
      event.ctrlKey || event.metaKey
        ? event.key === "a" && (() => toggleSelected(shownRows()))
        : (keys[event.key] ?? itemsFor(targets()).find(byHint)?.run);
    if (!handle) return;
    event.preventDefault();
    void attempt(handle);
  };

  const onClick = (event: MouseEvent, line: FleetLine) => {
    cursorId.value = line.id;
    const control = (event.target as Element).closest("button, input, a");
    // A checkbox takes the focus from the table, whose keys must act on the new selection.
    if (control?.matches("input")) control.closest<HTMLElement>(".fleet-table")!.focus();
    if (control) return;
    if (isHeading(line) || event.ctrlKey || event.metaKey) toggleSelected(rowsOf(line));
    else openTask(line);
  };

  return (
    <div
      class="fleet-table fill"
      role="grid"
      aria-label="Tasks"
      aria-multiselectable="true"
      aria-rowcount={all.length + 1}
      aria-activedescendant={`fleet-line-${cursor}`}
      tabIndex={0}
      onKeyDown={onKeyDown}
    >
      <Header />
      <VirtualList
        role="rowgroup"
        tabIndex={-1}
        items={all}
        rowHeight={heightOf}
        rowKey={({ id }) => id}
        reveal={cursor}
        onFocus={(event) => event.currentTarget.parentElement!.focus()}
      >
        {(line, index) => (
          <div
            id={`fleet-line-${index}`}
            role="row"
            class={`${isHeading(line) ? "fleet-heading" : "fleet-row"} ${index === cursor ? "cursor" : ""}`}
            aria-rowindex={index + 2}
            aria-selected={!isHeading(line) && selectedIds.value.has(line.id)}
            data-group={isHeading(line) ? line.id : line.group}
            data-task={isHeading(line) ? undefined : line.id}
            onClick={(event) => onClick(event, line)}
            onContextMenu={(event) =>
              showMenu(event, taskMenu(selectedIds.value.has(line.id) ? targets() : rowsOf(line)))
            }
          >
            {isHeading(line) ? (
              <span role="rowheader">
                {GROUP_TITLES[line.id]} <span class="muted">{line.rows.length}</span>
              </span>
            ) : (
              <TaskCells row={line} />
            )}
          </div>
        )}
      </VirtualList>
    </div>
  );
}

function Header() {
  const sortable = (column: SortColumn, classes = "") => {
    const active = sort.value?.column === column ? sort.value : null;
    const Arrow = active?.reversed ? ArrowUp : ArrowDown;
    const order = active ? (active.reversed ? "ascending" : "descending") : undefined;
    return (
      <span
        role="columnheader"
        class={`fleet-${column.toLowerCase()} ${classes}`}
        aria-sort={order}
      >
        <button type="button" onClick={() => sortBy(column)}>
          {column}
          {active && <Arrow size={11} />}
        </button>
      </span>
    );
  };
  const plain = (name: string, title: string, hidden = false) => (
    <span role="columnheader" class={`fleet-${name}`}>
      <span class={hidden ? "visually-hidden" : undefined}>{title}</span>
    </span>
  );
  return (
    <div role="row" class="fleet-row fleet-header muted" aria-rowindex={1}>
      {plain("select", "Selected", true)}
      {sortable("State")}
      {sortable("Task")}
      {plain("detail", "Last reply")}
      {plain("branch", "Branch")}
      {sortable("Diff", "fleet-number")}
      {plain("marks", "Check")}
      {sortable("Tokens", "fleet-number")}
      {sortable("Memory", "fleet-number")}
      {sortable("Age", "fleet-number")}
      {plain("more", "Actions", true)}
    </div>
  );
}
