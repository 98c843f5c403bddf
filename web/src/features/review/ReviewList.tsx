/** The list of what can be reviewed: runs, and worktrees that have changes but no run. */
import type { WorktreeState } from "../../protocol/generated";
import { arrowsMoveAmong, baseName, plural, RelativeTime } from "../../ui";
import { LineCounts } from "../diff";
import { Outcome } from "./Outcome";
import { awaitsReview, subjectOf, type RunBatch } from "./policy";

interface ReviewListProps {
  batches: readonly RunBatch[];
  worktrees: readonly WorktreeState[];
  /** The id of the batch that is shown, or the `LOCATION:PATH` of the worktree. */
  current: string;
  choose: (params: Record<string, string>) => void;
}

export function ReviewList({ batches, worktrees, current, choose }: ReviewListProps) {
  return (
    <nav class="batches" aria-label="Runs" onKeyDown={arrowsMoveAmong("button")}>
      {worktrees.length > 0 && <p class="caption">Worktrees</p>}
      {worktrees.map((state) => (
        <button
          key={`${state.location}:${state.path}`}
          type="button"
          class="list-row batch"
          aria-current={`${state.location}:${state.path}` === current}
          onClick={() => choose({ location: state.location, worktree: state.path })}
        >
          <span class="row">
            <span class="grow truncate">{state.branch ?? baseName(state.path)}</span>
          </span>
          <span class="row muted">
            <span class="grow truncate">
              {baseName(state.repo)} · {plural(state.changed_count, "file")}
            </span>
            <LineCounts {...state} />
          </span>
        </button>
      ))}
      {batches.length > 0 && <p class="caption">Runs</p>}
      {batches.map((batch, index) => (
        <BatchRow
          key={batch.id}
          batch={batch}
          current={batch.id === current}
          first={index === 0}
          choose={() => choose({ run: batch.runs[0].id })}
        />
      ))}
    </nav>
  );
}

function BatchRow(props: {
  batch: RunBatch;
  current: boolean;
  first: boolean;
  choose: () => void;
}) {
  const { batch, current } = props;
  const { runs } = batch;
  const [first] = runs;
  const representative = runs.find((run) => run.kept) ?? runs.find((run) => !run.ended_at) ?? first;
  const what = runs.length > 1 ? `${runs.length} × ${first.command}` : first.command;
  return (
    <button
      type="button"
      class="list-row batch"
      aria-current={current}
      tabIndex={current || props.first ? 0 : -1}
      onClick={props.choose}
    >
      <span class="row">
        <span class="grow truncate">{subjectOf(first)}</span>
        {awaitsReview(batch) && <span class="unread-mark" role="img" aria-label="To review" />}
      </span>
      <span class="row muted">
        <span class="grow truncate">
          {what} · {baseName(first.repo ?? first.cwd)} ·{" "}
          <RelativeTime at={first.started_at} short />
        </span>
        <Outcome run={representative} />
      </span>
    </button>
  );
}
