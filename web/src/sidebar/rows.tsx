/** What each kind of sidebar row shows. */
import {
  ChevronDown,
  ChevronRight,
  Folder,
  GitBranch,
  PictureInPicture2,
  Server,
  SquareTerminal,
} from "lucide-preact";
import { collection } from "../link";
import type { Terminal } from "../protocol/generated";
import { Badge, baseName, NumberedName, RelativeTime } from "../ui";
import {
  IconIndicator,
  LifetimeIndicator,
  MutedIndicator,
  PullRequestLink,
  UnreadDot,
} from "../widgets/indicators";
import { Slot } from "../widgets/Slot";
import { QueueMark } from "../widgets/QueueMark";
import { StatusIcon } from "../widgets/StatusIcon";
import { homePath, hostName, unreadIds } from "../workspace/derived";
import { besideLabel, lastCommand, statusOf, terminalLabel } from "../workspace/describe";
import { placeName, type TerminalGroup } from "../workspace/grouping";
import { layout } from "../workspace/layout/store";
import { pullRequestOf, worktreeState } from "../workspace/worktrees";
import type { SidebarRow } from "./policy";

type TerminalRowData = SidebarRow & { kind: "terminal" };

/** The second line of a terminal's row: its agent's limit, question or error, or else its intent. */
function detailOf({ terminal, group }: TerminalRowData): string | null {
  const { agent, intent } = terminal;
  if (agent?.limit) return statusOf(terminal).text;
  if (agent?.state === "idle" && agent.reason === "error") return "Stopped with an error";
  if (agent?.state === "waiting" && agent.reason) return agent.reason;
  return !group && besideLabel(terminal) === intent ? intent : null;
}

/** What a row that stands for a worktree is called. Without a task, it has its branch's name. */
function taskOf({ terminal, group }: TerminalRowData): string | null {
  return (group && (terminal.name ?? terminal.intent ?? terminal.topic)) || null;
}

export const hasTwoLines = (row: TerminalRowData) => !!(taskOf(row) ?? detailOf(row));

export function TerminalRow({ row }: { row: TerminalRowData }) {
  const { terminal, group } = row;
  const [task, detail] = [taskOf(row), detailOf(row)];
  return (
    <>
      <StatusIcon terminal={terminal} />
      <span class="tree-text grow">
        <span class="row">
          {task ? (
            <span class="tree-name truncate grow" title={task}>
              {task}
            </span>
          ) : group ? (
            <WorktreeName group={group} />
          ) : (
            <TerminalName terminal={terminal} />
          )}
          <TerminalMarks terminal={terminal} />
        </span>
        <span class="visually-hidden">{statusOf(terminal).text}</span>
        {hasTwoLines(row) && (
          <span class="tree-second row">
            {detail && <span class="tree-detail truncate grow">{detail}</span>}
            {task && <WorktreeName group={group!} second />}
          </span>
        )}
      </span>
    </>
  );
}

function TerminalMarks({ terminal }: { terminal: Terminal }) {
  const { id, last_activity_at: at } = terminal;
  return (
    <>
      {layout.value.floating?.terminal === id && (
        <IconIndicator icon={PictureInPicture2} label="Floating" />
      )}
      {terminal.queue && <QueueMark queue={terminal.queue} />}
      {terminal.muted && <MutedIndicator />}
      {terminal.lifetime === "ephemeral" && <LifetimeIndicator lifetime="ephemeral" />}
      {unreadIds.value.has(id) && <UnreadDot />}
      <span class="tree-aside">
        {terminal.busy ? (
          <span class="activity" role="img" aria-label="Printing" title="Printing" />
        ) : (
          at && <RelativeTime at={at} short />
        )}
      </span>
    </>
  );
}

function TerminalName({ terminal }: { terminal: Terminal }) {
  const { git, cwd, location } = terminal;
  const label = terminalLabel(terminal);
  const folder = !git && cwd && baseName(cwd) !== label && baseName(homePath(location, cwd));
  return (
    <>
      <span class="tree-name truncate">{label}</span>
      <span class="truncate grow muted">
        {[folder, lastCommand(terminal)].filter(Boolean).join(" · ")}
      </span>
    </>
  );
}

export function HeadingRow({ row }: { row: Exclude<SidebarRow, { kind: "terminal" }> }) {
  const waiting = row.terminals.filter(({ agent }) => agent?.state === "waiting").length;
  const Chevron = row.folded ? ChevronRight : ChevronDown;
  const loose = row.kind === "worktree" && !row.group.place;
  const Icon = loose
    ? SquareTerminal
    : { host: Server, project: Folder, worktree: GitBranch }[row.kind];
  return (
    <>
      <span class="tree-twisty">
        <Icon size={14} />
        <Chevron size={14} />
      </span>
      {row.kind === "host" && <HostName location={row.location} />}
      {row.kind === "project" && (
        <span
          class="tree-name truncate grow"
          title={homePath(row.project.location, row.project.repo)}
        >
          {baseName(row.project.repo)}
        </span>
      )}
      {row.kind === "worktree" && <WorktreeName group={row.group} />}
      {row.folded && waiting > 0 && <Badge tone="warn">{waiting} asking</Badge>}
      {row.folded && row.terminals.some(({ id }) => unreadIds.value.has(id)) && <UnreadDot />}
      {row.folded && <span class="tree-aside">{row.terminals.length}</span>}
    </>
  );
}

function HostName({ location }: { location: string }) {
  const host = collection("hosts").value.get(location);
  return (
    <>
      <span class="tree-name truncate grow">{hostName(location)}</span>
      {host && host.state !== "connected" && (
        <Badge
          tone={host.state === "connecting" ? "muted" : "warn"}
          title={host.detail ?? undefined}
        >
          {host.state}
        </Badge>
      )}
    </>
  );
}

/** A worktree's branch and its marks. On a row's `second` line, the branch is not the row's name. */
function WorktreeName({ group, second }: { group: TerminalGroup; second?: boolean }) {
  const { place, terminals } = group;
  if (!place) return <span class="tree-name truncate grow">Terminals</span>;
  const here = terminals.filter(({ git }) => git?.worktree === place.worktree);
  const git = here.find(({ running }) => running)?.git;
  const state = worktreeState(place);
  // Outside an open project, only a sleeping terminal's last reading may be left.
  const dirty = git?.dirty ?? state?.dirty ?? here.some((one) => one.git?.dirty);
  // A worktree with no base, such as the main one, is compared with its upstream.
  const drift = state?.target ? state : git;
  const pr = pullRequestOf(place) ?? here.find((one) => !one.running && one.pr)?.pr;
  const aheadBehind =
    drift && [drift.ahead && `↑${drift.ahead}`, drift.behind && `↓${drift.behind}`].filter(Boolean);
  return (
    <>
      <span class="tree-place row grow">
        <NumberedName
          class={second ? "muted" : "tree-name"}
          text={placeName(place)}
          title={homePath(place.location, place.worktree)}
        />
        {dirty && (
          <span
            class="tree-dirty"
            role="img"
            aria-label="Uncommitted changes"
            title="Uncommitted changes"
          >
            ±
          </span>
        )}
        {!!aheadBehind?.length && (
          <span
            class="tree-drift"
            title={`${drift!.ahead} ahead, ${drift!.behind} behind ${state?.target ?? "its upstream"}`}
          >
            {aheadBehind.join(" ")}
          </span>
        )}
      </span>
      <Slot name="worktree-row" place={place} />
      {pr && <PullRequestLink pr={pr} tabIndex={-1} />}
    </>
  );
}
