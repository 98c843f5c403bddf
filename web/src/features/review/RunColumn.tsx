/** One run and its changes, as a column beside the other runs of its fan-out. */
import { FileDiff, GitMerge, SquareTerminal } from "lucide-preact";
import { call, collection, reachable, terminal as terminalSignal, useStream } from "../../link";
import type { Invocation } from "../../protocol/generated";
import {
  attempt,
  Badge,
  Banner,
  Button,
  Checkbox,
  Empty,
  IconButton,
  messageOf,
  NumberedName,
  plural,
  useAsync,
  type Tone,
} from "../../ui";
import { HostPlaceholder } from "../../widgets/HostPlaceholder";
import { openTerminal } from "../../workspace/navigation";
import { askKeep } from "../keep";
import { ChangeList, LineCounts } from "./ChangeList";
import { UnsentComments } from "./comments";

const OUTCOMES: Record<Invocation["outcome"], [string, Tone]> = {
  preparing: ["Setting up", "accent"],
  running: ["Running", "accent"],
  done: ["Done", "ok"],
  failed: ["Failed", "danger"],
  stopped: ["Stopped", "muted"],
};

export function Outcome({ run }: { run: Invocation }) {
  if (run.kept) return <Badge tone="accent">{run.kept}</Badge>;
  const asks = run.terminal && terminalSignal(run.terminal).value?.agent?.state === "waiting";
  const [label, tone] = asks ? ["Needs you", "warn" as const] : OUTCOMES[run.outcome];
  return <Badge tone={tone}>{label}</Badge>;
}

function wasRemoved({ location, repo, worktree }: Invocation): boolean {
  const project = collection("projects").value.get(`${location}:${repo}`);
  return !!project && !project.worktrees.some(({ path }) => path === worktree);
}

export function RunColumn({ run }: { run: Invocation }) {
  const { location, repo, worktree, branch } = run;
  const terminal = terminalSignal(run.terminal ?? run.setup_terminal ?? "").value;
  const working = run.outcome === "running" && worktree;
  const live = useStream(location, "changes.watch", working ? { location, path: worktree } : null);
  const loaded = useAsync(
    () => call("run.changes", { run: run.id }),
    [run, live.value?.comparison.after, reachable(location)],
  );
  const changes = loaded.value;
  const name = branch ?? run.command;

  const keepable = !!repo && !!worktree && !wasRemoved(run) && !!changes?.count;
  const keep = () =>
    keepable && void askKeep({ location, repo, worktree, branch }, { run: run.id });
  const mark = (reviewed: boolean) => void attempt(call("run.review", { run: run.id, reviewed }));
  const show = () => terminal && openTerminal(terminal.id);
  const onKeyDown = (event: KeyboardEvent) => {
    const keys: Record<string, () => unknown> = { k: keep, r: () => mark(!run.reviewed), o: show };
    if (event.ctrlKey || event.metaKey || event.altKey || !Object.hasOwn(keys, event.key)) return;
    event.preventDefault();
    keys[event.key]!();
  };

  return (
    <div
      class="run fill"
      role="group"
      aria-label={name}
      data-run={run.id}
      tabIndex={0}
      onKeyDown={onKeyDown}
    >
      <div class="run-header">
        <div class="row">
          <NumberedName class="run-name" text={name} title={name} />
          <Outcome run={run} />
          <span class="grow" />
          <IconButton
            icon={SquareTerminal}
            label="Open its terminal"
            hint="O"
            disabled={!terminal}
            onClick={show}
          />
        </div>
        <div class="row">
          <span class="truncate muted">{plural(changes?.count ?? run.changed_count, "file")}</span>
          <LineCounts {...(changes ?? run)} />
          <span class="grow" />
          <Checkbox label="Reviewed" value={run.reviewed} onValue={mark} />
          <Button icon={GitMerge} disabled={!keepable} onClick={keep}>
            Keep…
          </Button>
        </div>
      </div>
      {run.error && <Banner tone="danger">{messageOf(run.error)}</Banner>}
      {run.overlapped.length > 0 && (
        <Banner>
          {plural(run.overlapped.length, "other run")} worked in this worktree at the same time, so
          some changes may not be this one's.
        </Banner>
      )}
      {changes?.count ? (
        <ChangeList location={location} terminal={terminal?.id ?? null} changes={changes} />
      ) : changes || !worktree || !run.terminal ? (
        <Empty icon={FileDiff} title={run.ended_at ? "No changes" : "No changes yet"}>
          {!worktree && "It did not run in a git repository."}
        </Empty>
      ) : (
        <HostPlaceholder location={location} error={loaded.error} retry={loaded.reload} />
      )}
      <UnsentComments terminal={run.terminal} />
    </div>
  );
}
