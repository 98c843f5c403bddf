/**
 * The sidebar: the tree of terminals, with its filter, its selection and the connection's state.
 */
import { Ellipsis, Moon, Search, X } from "lucide-preact";
import { connection, terminals } from "../link";
import { terminalMenu } from "../operations/operations";
import { Button, IconButton, plural, showMenu } from "../ui";
import { ActionButton } from "../widgets/ActionButton";
import { Slot } from "../widgets/Slot";
import { isPhone } from "../workspace/device";
import { closeTerminals, sleepTerminals } from "../workspace/lifecycle";
import { openTerminal } from "../workspace/navigation";
import { FirstRunNote } from "./FirstRunNote";
import "./sidebar.css";
import { filterText, rows, select, selected } from "./state";
import { Tree } from "./Tree";

const CONNECTION_WORDS = {
  connecting: "Connecting…",
  online: "Connected",
  offline: "Reconnecting…",
  "signed-out": "Signed out",
};

export function Sidebar() {
  return (
    <div class="sidebar" data-area="sidebar">
      {!isPhone.value && (
        <div class="bar sidebar-bar">
          <img src="/icon.svg" alt="" width={18} height={18} />
          <span class="sidebar-title grow truncate">Moorage</span>
          <Slot name="sidebar-header" />
          <ActionButton id="palette.open" />
        </div>
      )}
      <Filter />
      <Tree />
      <Selection />
      <FirstRunNote />
      <div class="sidebar-slot">
        <Slot name="sidebar-footer" />
      </div>
      <Footer />
    </div>
  );
}

function Filter() {
  const onKeyDown = (event: KeyboardEvent) => {
    const first = rows.value.find(({ kind }) => kind === "terminal");
    if (event.key === "Enter" && first) openTerminal(first.key);
    else if (event.key === "ArrowDown" || event.key === "Escape") {
      document.querySelector<HTMLElement>(".sidebar [role=tree]")?.focus();
    } else return;
    if (event.key !== "ArrowDown") filterText.value = "";
    event.preventDefault();
  };
  return (
    <div class="sidebar-filter row">
      <Search size={14} />
      <input
        id="sidebar-filter"
        aria-label="Filter terminals"
        placeholder="Filter"
        autocomplete="off"
        autocapitalize="off"
        spellcheck={false}
        value={filterText.value}
        onInput={(event) => (filterText.value = event.currentTarget.value)}
        onKeyDown={onKeyDown}
      />
      {filterText.value && (
        <IconButton icon={X} label="Clear filter" onClick={() => (filterText.value = "")} />
      )}
    </div>
  );
}

function Selection() {
  const all = selected.value;
  if (!all.length) return null;
  const running = all.filter((one) => one.running);
  return (
    <div class="sidebar-selection row" role="group" aria-label="Selection">
      <IconButton icon={X} label="Clear selection" onClick={() => select([])} />
      <span class="grow truncate" role="status">
        {all.length} selected
      </span>
      <IconButton
        icon={Moon}
        label="Sleep selected"
        disabled={!running.length}
        onClick={() => void sleepTerminals(running)}
      />
      <Button variant="ghost" onClick={() => void closeTerminals(all)}>
        Close
      </Button>
      <IconButton
        icon={Ellipsis}
        label="More for the selection"
        onClick={(event) => showMenu(event, terminalMenu(all))}
      />
    </div>
  );
}

function Footer() {
  const state = connection.value;
  const count = (wanted: string) =>
    terminals.value.filter(({ agent }) => agent?.state === wanted).length;
  const agents = Object.entries({ waiting: "asking", working: "working" })
    .filter(([each]) => count(each))
    .map(([each, word]) => `${count(each)} ${word}`);
  const summary = agents.join(" · ") || plural(terminals.value.length, "terminal");
  return (
    <div class="sidebar-footer row">
      <span class="connection" data-state={state} role="status" title={CONNECTION_WORDS[state]}>
        <span class="visually-hidden">{CONNECTION_WORDS[state]}</span>
      </span>
      <span class="grow truncate muted">
        {state === "online" ? summary : CONNECTION_WORDS[state]}
      </span>
      {!isPhone.value && <ActionButton id="settings.shortcuts" />}
      <ActionButton id="settings.open" />
    </div>
  );
}
