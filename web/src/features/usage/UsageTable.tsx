/** One row for each terminal, task, project, agent or day. */
import { useState } from "preact/hooks";
import { terminals } from "../../link";
import type { UsageGroup } from "../../protocol/generated";
import { Button } from "../../ui";
import { terminalLabel } from "../../workspace/describe";
import { openTerminal } from "../../workspace/navigation";
import { compactCount, contextText, costText, dayLabel } from "./policy";

export type Grouping = "terminals" | "tasks" | "projects" | "agents" | "days";

const ROWS_AT_A_TIME = 50;

export function UsageTable({ by, groups }: { by: Grouping; groups: UsageGroup[] }) {
  const [limit, setLimit] = useState(ROWS_AT_A_TIME);
  if (groups.length === 0) {
    return <p class="muted usage-none">No agent worked in a worktree of its own in this time.</p>;
  }
  const rows = by === "days" ? groups.toReversed() : groups;
  const hasCost = groups.some((group) => group.cost !== null);
  const hasContext = groups.some((group) => group.context_tokens);
  return (
    <>
      <table>
        <thead>
          <tr>
            <th>{by === "days" ? "Day" : "Name"}</th>
            {hasContext && <th class="amount wide-only">Context</th>}
            <th class="amount">In</th>
            <th class="amount wide-only">Cached</th>
            <th class="amount">Out</th>
            {hasCost && <th class="amount">Cost</th>}
          </tr>
        </thead>
        <tbody>
          {rows.slice(0, limit).map((group, index) => (
            <tr key={group.terminal ?? index}>
              <th scope="row" title={group.path ?? undefined}>
                {by === "days" ? dayLabel(group.name) : <Name group={group} />}
              </th>
              {hasContext && <td class="amount wide-only">{contextText(group)}</td>}
              <Count count={group.input_tokens} />
              <Count count={group.cached_tokens} wideOnly />
              <Count count={group.output_tokens} />
              {hasCost && <td class="amount">{costText(group)}</td>}
            </tr>
          ))}
        </tbody>
      </table>
      {rows.length > limit && (
        <Button onClick={() => setLimit(limit + ROWS_AT_A_TIME)}>
          Show more ({rows.length - limit} left)
        </Button>
      )}
    </>
  );
}

function Name({ group }: { group: UsageGroup }) {
  const terminal = terminals.value.find((each) => each.id === group.terminal);
  const details = [
    group.agent,
    group.location !== "local" && group.location && `on ${group.location}`,
    group.agent && !terminal && "closed",
  ];
  return (
    <div class="usage-name">
      {terminal ? (
        <button type="button" class="truncate" onClick={() => openTerminal(terminal.id)}>
          {terminal.name || terminal.intent || terminal.topic
            ? terminalLabel(terminal)
            : group.name}
        </button>
      ) : (
        <span class="truncate">{group.name}</span>
      )}
      <span class="muted truncate">{details.filter(Boolean).join(" · ")}</span>
    </div>
  );
}

function Count({ count, wideOnly }: { count: number; wideOnly?: boolean }) {
  return (
    <td class={wideOnly ? "amount wide-only" : "amount"} title={count.toLocaleString("en")}>
      {compactCount(count)}
    </td>
  );
}
