/** Chooses the worktrees to land. Each lands as it is listed here, or is set aside. */
import { ArrowUp } from "lucide-preact";
import type { ComponentChildren } from "preact";
import { useState } from "preact/hooks";
import { call, collection, settings } from "../../link";
import type { Landing, WorktreeReview, WorktreeState } from "../../protocol/generated";
import {
  Badge,
  Banner,
  baseName,
  Button,
  Checkbox,
  Dialog,
  FormDialog,
  IconButton,
  messageOf,
  plural,
  useAsync,
} from "../../ui";
import { HostPlaceholder } from "../../widgets/HostPlaceholder";
import type { ProjectRef } from "../../workspace/grouping";
import { pullRequestOf } from "../../workspace/worktrees";
import { CheckBadge } from "../checks";
import { LineCounts } from "../diff";
import { withTrust } from "../projects";
import { candidatesOf, type Candidate } from "./policy";

export const WIDTH = 680;
const MAX_LISTED_FILES = 12;

interface Props {
  project: ProjectRef;
  first?: readonly string[];
  close: (landing?: Landing) => void;
}

const titleOf = ({ repo }: ProjectRef) => `Land several in ${baseName(repo)}`;

/** Work that was merged as a pull request would land twice, since the local target may lack it. */
const notMerged = ({ location, path }: WorktreeState) =>
  pullRequestOf({ location, worktree: path })?.state !== "merged";

export function ChooseDialog({ project, first, close }: Props) {
  const { location, repo } = project;
  const listed = useAsync(() => call("worktree.list", { location, path: repo }), []);
  if (listed.value)
    return <ChooseForm project={project} first={first} close={close} states={listed.value} />;
  return (
    <Dialog title={titleOf(project)} width={WIDTH} onClose={() => close()}>
      <HostPlaceholder location={location} error={listed.error} retry={listed.reload} />
    </Dialog>
  );
}

function ChooseForm({ project, first, close, states }: Props & { states: WorktreeState[] }) {
  const { location, repo } = project;
  const [rows, setRows] = useState(() =>
    candidatesOf(states.filter(notMerged), [...collection("runs").peek().values()]),
  );
  const [ticked, setTicked] = useState(
    () => new Set(rows.filter((row) => first?.includes(row.state.path) ?? row.suggested)),
  );
  const [shown, setShown] = useState(new Map<Candidate, WorktreeReview>());
  const [squash, setSquash] = useState(false);
  const hasCheck = useAsync(async () => {
    if (settings.peek().worktrees.check) return true;
    return !!(await call("command.list", { location, cwd: repo })).repo_file?.check;
  }, []);
  const chosen = rows.filter((row) => ticked.has(row));

  const tick = (row: Candidate, on: boolean) =>
    setTicked(new Set(on ? [...ticked, row] : [...ticked].filter((other) => other !== row)));
  const moveUp = (index: number) =>
    setRows(rows.toSpliced(index - 1, 2, rows[index]!, rows[index - 1]!));
  const land = async () => {
    const worktrees = chosen.map((row) => ({ path: row.state.path, expect: shown.get(row)!.tree }));
    const start = () => call("landing.start", { location, worktrees, squash });
    close(await withTrust({ location, cwd: repo }, start));
  };
  return (
    <FormDialog
      title={titleOf(project)}
      width={WIDTH}
      submitLabel={chosen.length ? `Land ${plural(chosen.length, "worktree")}` : "Land"}
      submit={land}
      disabled={!chosen.length || chosen.some((row) => !shown.has(row))}
      onClose={() => close()}
    >
      {rows.length ? (
        <>
          <p class="muted">
            They land in this order, each checked on top of the last. One that conflicts or fails is
            set aside, and the rest go on.
          </p>
          {hasCheck.value === false && (
            <Banner>No check is set, so they land untested. Set one with worktrees.check.</Banner>
          )}
          <ol class="landing-list" aria-label="Worktrees">
            {rows.map((row, index) => (
              <li key={row.state.path} data-branch={row.state.branch}>
                <ChoiceRow row={row} ticked={ticked.has(row)} tick={(on) => tick(row, on)}>
                  <IconButton
                    icon={ArrowUp}
                    label={`Land ${row.state.branch} earlier`}
                    disabled={index === 0}
                    onClick={() => moveUp(index)}
                  />
                </ChoiceRow>
                {ticked.has(row) && (
                  <Files
                    state={row.state}
                    onShown={(review) => setShown((last) => new Map(last).set(row, review))}
                  />
                )}
              </li>
            ))}
          </ol>
          <div class="row">
            <Checkbox label="Squash each into one commit" value={squash} onValue={setSquash} />
            <span class="grow" />
            <Button variant="ghost" onClick={() => setTicked(new Set(chosen.length ? [] : rows))}>
              {chosen.length ? "Untick all" : "Tick all"}
            </Button>
          </div>
        </>
      ) : (
        <Banner tone="accent">No worktree of this project has work to land.</Banner>
      )}
    </FormDialog>
  );
}

function ChoiceRow(props: {
  row: Candidate;
  ticked: boolean;
  tick: (on: boolean) => void;
  children: ComponentChildren;
}) {
  const { state, run } = props.row;
  return (
    <div class="row landing-row">
      <Checkbox label={state.branch} value={props.ticked} onValue={props.tick} />
      {state.conflicts.length > 0 && (
        <Badge tone="danger" title={state.conflicts.join(", ")}>
          Conflicts
        </Badge>
      )}
      {run?.outcome === "running" && <Badge tone="accent">Working</Badge>}
      {run && !run.reviewed && <Badge>Not reviewed</Badge>}
      <CheckBadge place={{ location: state.location, worktree: state.path }} tree={state.tree} />
      {props.children}
    </div>
  );
}

/** The files that would land. The tree that they were read from is the one that must land. */
function Files(props: { state: WorktreeState; onShown: (review: WorktreeReview) => void }) {
  const { location, path } = props.state;
  const [all, setAll] = useState(false);
  const { value: review, error } = useAsync(async () => {
    const found = await call("review.show", { location, path });
    props.onShown(found);
    return found;
  }, []);
  if (!review) return <p class="landing-detail muted">{error ? messageOf(error) : "Loading…"}</p>;
  const { files, count } = review.changes;
  const names = files.slice(0, all ? undefined : MAX_LISTED_FILES).map((file) => file.path);
  return (
    <p class="landing-detail muted">
      {plural(count, "file")} into {review.target} <LineCounts {...review.changes} />
      <code>{names.join(", ")}</code>
      {count > names.length && (
        <button type="button" class="link-button" disabled={all} onClick={() => setAll(true)}>
          and {count - names.length} more
        </button>
      )}
    </p>
  );
}
