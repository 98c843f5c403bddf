/** A table of all terminals, with what each one's processes take and what it costs Moorage. */
import { Activity } from "lucide-preact";
import { useEffect, useState } from "preact/hooks";
import { call, collection, settings, terminals } from "../../link";
import type { Cost, HostResources, ResourceUse, Terminal } from "../../protocol/generated";
import { reportViews, type ViewReport } from "../../terminal";
import { Badge, Banner, Button, byteSize, Empty, plural, type Tone } from "../../ui";
import { hostName } from "../../workspace/derived";
import { terminalLabel } from "../../workspace/describe";
import { openTerminal } from "../../workspace/navigation";
import { useResources } from "../../workspace/resources";
import "./diagnostics.css";

const REFRESH_MS = 1000;
const ROWS_AT_A_TIME = 100;
const NEVER_SHOWN: ViewReport = {
  rung: "parked",
  why: "this page has not shown it",
  webgl: false,
  rows: 0,
  memoryBytes: 0,
};
const TONES: Record<string, Tone> = {
  focused: "accent",
  visible: "accent",
  background: "ok",
  resident: "ok",
};

interface Row {
  terminal: Terminal;
  view: ViewReport;
  cost: Cost | undefined;
  use: ResourceUse | undefined;
}

export function Diagnostics() {
  const costs = useCosts();
  const hosts = useResources();
  const [largestFirst, setLargestFirst] = useState(false);
  const rank = largestFirst ? ({ use }: Row) => use?.memory_bytes ?? 0 : sortRank;
  const [limit, setLimit] = useState(ROWS_AT_A_TIME);
  const views = reportViews();
  const rows = terminals.value
    .map((terminal) => ({
      terminal,
      view: views.get(terminal.id) ?? NEVER_SHOWN,
      cost: costs[terminal.id],
      use: hosts.find(({ location }) => location === terminal.location)?.terminals[terminal.id],
    }))
    .sort((a, b) => rank(b) - rank(a));
  if (rows.length === 0) {
    return (
      <Empty icon={Activity} title="No terminals">
        Each one will show here with what it costs.
      </Empty>
    );
  }
  const total = (of: (row: Row) => number | undefined): number =>
    rows.reduce((sum, row) => sum + (of(row) ?? 0), 0);
  return (
    <div class="diagnostics" role="region" aria-label="Terminals and their costs" tabIndex={0}>
      {!settings.value.ladder.parking && (
        <Banner>Parking is off: every view that was shown stays in memory.</Banner>
      )}
      {hosts.map((host) => (
        <HostMemory key={host.location} {...host} />
      ))}
      <p class="muted">
        {plural(rows.length, "terminal")}. This page holds{" "}
        {plural(
          total(({ view }) => Number(view.rung !== "parked")),
          "view",
        )}{" "}
        with about {byteSize(total(({ view }) => view.memoryBytes))} of cells. Hosts hold about{" "}
        {byteSize(total(({ cost }) => cost?.memory_bytes))} of screens and store{" "}
        {byteSize(total(({ cost }) => cost?.stored_bytes))}.
      </p>
      <table>
        <thead>
          <tr>
            <th>Terminal</th>
            <th class="amount" aria-sort={largestFirst ? "descending" : "none"}>
              <button
                type="button"
                title="The memory of all its processes. Click to put the largest first."
                onClick={() => setLargestFirst(!largestFirst)}
              >
                Memory{largestFirst && " ↓"}
              </button>
            </th>
            <th class="amount">CPU</th>
            <th>In this page</th>
            <th class="amount">Rows</th>
            <th class="amount">Cells</th>
            <th>On its host</th>
            <th class="amount">Screen</th>
            <th class="amount">Stored</th>
            <th class="amount">Printed</th>
            <th class="amount">Sent to views</th>
          </tr>
        </thead>
        <tbody>
          {rows.slice(0, limit).map((row) => (
            <TerminalRow key={row.terminal.id} {...row} />
          ))}
        </tbody>
      </table>
      {rows.length > limit && (
        <Button onClick={() => setLimit(limit + ROWS_AT_A_TIME)}>
          Show more ({rows.length - limit} left)
        </Button>
      )}
    </div>
  );
}

function HostMemory({ location, terminals, short, available_bytes, total_bytes }: HostResources) {
  const used = Object.values(terminals).reduce((sum, use) => sum + use.memory_bytes, 0);
  const text = `${hostName(location)}: programs in terminals take ${byteSize(used)}, and ${byteSize(available_bytes)} of ${byteSize(total_bytes)} is available.`;
  return short ? <Banner tone="warn">Memory is short. {text}</Banner> : <p>{text}</p>;
}

function TerminalRow({ terminal, view, cost, use }: Row) {
  const amounts = [cost?.memory_bytes, cost?.stored_bytes, cost?.bytes_read, cost?.bytes_sent];
  return (
    <tr data-diagnosed={terminal.id} data-rung={view.rung}>
      <th scope="row">
        <button type="button" class="truncate" onClick={() => openTerminal(terminal.id)}>
          {terminalLabel(terminal)} <span class="muted">{terminal.git?.branch}</span>
        </button>
      </th>
      <td class="amount">{use ? byteSize(use.memory_bytes) : "–"}</td>
      <td class="amount">{use ? `${Math.round(use.cpu_percent)}%` : "–"}</td>
      <RungCell rung={view.rung} why={view.webgl ? `${view.why}; WebGL` : view.why} />
      <td class="amount">{view.rows.toLocaleString("en")}</td>
      <td class="amount">{byteSize(view.memoryBytes)}</td>
      <RungCell rung={cost?.rung ?? "unknown"} why={cost?.why ?? "its host has not answered"} />
      {amounts.map((bytes) => (
        <td class="amount">{bytes === undefined ? "–" : byteSize(bytes)}</td>
      ))}
    </tr>
  );
}

function RungCell({ rung, why }: { rung: string; why: string }) {
  return (
    <td>
      <Badge tone={TONES[rung]}>{rung}</Badge> <span class="muted">{why}</span>
    </td>
  );
}

/** Rows are sorted by rung, not by bytes, so that they do not jump around at each refresh. */
function sortRank({ view, cost }: Row): number {
  return 2 * Number(view.rung !== "parked") + Number(cost?.rung === "resident");
}

/** Polls each host for its terminals' costs, by id. A slow host does not delay the others. */
function useCosts(): Record<string, Cost> {
  const [byHost, setByHost] = useState<Record<string, Record<string, Cost>>>({});
  useEffect(() => {
    const asking = new Set<string>();
    const refresh = (): void => {
      setByHost((last) => ({ ...last }));
      for (const location of collection("hosts").peek().keys()) {
        if (asking.has(location) || document.hidden) continue;
        asking.add(location);
        void call("host.costs", { location })
          .catch(() => ({}))
          .then((costs) => {
            asking.delete(location);
            setByHost((last) => ({ ...last, [location]: costs }));
          });
      }
    };
    refresh();
    const timer = setInterval(refresh, REFRESH_MS);
    return () => clearInterval(timer);
  }, []);
  return Object.fromEntries(Object.values(byHost).flatMap((costs) => Object.entries(costs)));
}
