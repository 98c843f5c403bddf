/** The cells of a task's row. */
import { computed } from "@preact/signals";
import { Ellipsis, Hourglass, CircleX, CircleCheck } from "lucide-preact";
import { useMemo } from "preact/hooks";
import type { ResourceUse } from "../../protocol/generated";
import { baseName, IconButton, NumberedName, RelativeTime, showMenu } from "../../ui";
import { PullRequestLink, UnreadDot } from "../../widgets/indicators";
import { QueueMark } from "../../widgets/QueueMark";
import { Slot } from "../../widgets/Slot";
import { StatusIcon } from "../../widgets/StatusIcon";
import { unreadIds } from "../../workspace/derived";
import { taskMenu } from "./actions";
import type { FleetRow } from "./policy";
import { resourcesOf, selectedIds, toggleSelected } from "./state";

const compact = new Intl.NumberFormat("en", { notation: "compact" });
const whole = new Intl.NumberFormat("en", { maximumFractionDigits: 0 });

export function TaskCells({ row }: { row: FleetRow }) {
  const { run, terminal, place, size, pullRequest } = row;
  const { location } = (terminal ?? run)!;
  const where = [
    location !== "local" && location,
    place && baseName(place.repo),
    (place ?? run)?.branch,
  ];
  const NoTerminal = run?.waiting ? Hourglass : run?.outcome === "failed" ? CircleX : CircleCheck;
  return (
    <>
      <span role="gridcell" class="fleet-select">
        <input
          type="checkbox"
          tabIndex={-1}
          aria-label={`Select ${row.title}`}
          checked={selectedIds.value.has(row.id)}
          onChange={() => toggleSelected([row])}
        />
      </span>
      <span role="gridcell" class="fleet-state row">
        {terminal ? <StatusIcon terminal={terminal} /> : <NoTerminal size={14} class="muted" />}
        <span class="truncate">{row.state}</span>
      </span>
      <span role="gridcell" class="fleet-task row" title={run?.prompt || row.title}>
        <span class="truncate">{row.title}</span>
        {terminal?.queue && <QueueMark queue={terminal.queue} />}
        {unreadIds.value.has(row.id) && <UnreadDot />}
      </span>
      <span role="gridcell" class="fleet-detail truncate muted" title={row.detail}>
        {row.detail}
      </span>
      <span role="gridcell" class="fleet-branch row muted">
        <NumberedName
          text={where.findLast(Boolean) || ""}
          title={where.filter(Boolean).join(" · ")}
        />
        {location !== "local" && <span class="truncate">@{location}</span>}
      </span>
      <span role="gridcell" class="fleet-diff fleet-number">
        {!!size?.changed_count && (
          <>
            <span class="fleet-added">+{compact.format(size.insertions)}</span>{" "}
            <span class="fleet-removed">−{compact.format(size.deletions)}</span>
          </>
        )}
      </span>
      <span role="gridcell" class="fleet-marks row">
        {place && <Slot name="worktree-row" place={place} />}
        {pullRequest && <PullRequestLink pr={pullRequest} tabIndex={-1} />}
      </span>
      <span role="gridcell" class="fleet-tokens fleet-number muted">
        {row.tokens > 0 && compact.format(row.tokens)}
      </span>
      <Memory row={row} />
      <span role="gridcell" class="fleet-age fleet-number muted">
        <RelativeTime at={row.startedAt} short />
      </span>
      <span role="gridcell" class="fleet-more">
        <IconButton
          icon={Ellipsis}
          label="More"
          tabIndex={-1}
          onClick={(event) => showMenu(event, taskMenu([row]))}
        />
      </span>
    </>
  );
}

/** The text is a signal of its own, so that a sample touches only the cells that it changes. */
function Memory({ row }: { row: FleetRow }) {
  const [megabytes, cpu] = useMemo(() => {
    const shown = (text: (use: ResourceUse) => string) =>
      computed(() => {
        const use = resourcesOf(row);
        return use && text(use);
      });
    return [
      shown((use) => `${whole.format(use.memory_bytes / 1e6)} MB`),
      shown((use) => `${Math.round(use.cpu_percent)}% of a core`),
    ];
  }, [row.id, row.terminal?.location]);
  return (
    <span role="gridcell" class="fleet-memory fleet-number muted" title={cpu}>
      {megabytes}
    </span>
  );
}
