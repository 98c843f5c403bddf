/** The review of one worktree. It is a column of the review page, and the Changes panel. */
import { FileDiff, GitMerge, History } from "lucide-preact";
import type { ComponentChildren } from "preact";
import { useRef, useState } from "preact/hooks";
import { call, collection, terminal as terminalSignal, useStream } from "../../link";
import type { Invocation } from "../../protocol/generated";
import { attempt, Banner, Button, Checkbox, Empty, IconButton, messageOf, plural } from "../../ui";
import { HostPlaceholder } from "../../widgets/HostPlaceholder";
import { Slot } from "../../widgets/Slot";
import type { Place } from "../../workspace/grouping";
import { reviewKeys, type ReviewSubject } from "../../workspace/registry";
import { DiffViewer, LineCounts, type DiffKey } from "../diff";
import { askKeep } from "../keep";
import { AgentReply, toggleReply } from "./AgentReply";
import { CommentBox, SendBar, sendComments, type HeldComment } from "./commentViews";
import { discard, undoDiscard } from "./discard";
import { openInEditor } from "./editor";
import { readingKey } from "./policy";
import "./review.css";
import { TurnList } from "./TurnList";
import { newComment, useComments } from "./useComments";
import { useReading } from "./useReading";
import { useScopedChanges, type ReviewScope } from "./useScopedChanges";

/** Give the pane a new `key` when its worktree or its run changes. */
interface ReviewPaneProps {
  place: Place;
  run: Invocation | null;
  /** The terminal whose turns are listed, and whose agent gets the comments. */
  agent: string | null;
  /** The turn to start at. */
  turn?: number;
  /** The header's first line, which is given the badges of other features. */
  title?: (badges: ComponentChildren) => ComponentChildren;
  keys?: readonly DiffKey[];
}

function wasRemoved({ location, repo, worktree }: Place): boolean {
  const project = collection("projects").value.get(`${location}:${repo}`);
  return !!project && !project.worktrees.some(({ path }) => path === worktree);
}

export function ReviewPane({ place, run, agent, turn, title, keys = [] }: ReviewPaneProps) {
  const { location, worktree } = place;
  const root = useRef<HTMLDivElement>(null);
  const [chosen, choose] = useState<ReviewScope | null>(turn ?? null);
  const [turnsOpen, setTurnsOpen] = useState(false);
  const [writing, setWriting] = useState<HeldComment | null>(null);
  const [sending, setSending] = useState(false);

  const where = { location, path: worktree, run: run?.id };
  const removed = !!run && wasRemoved(place);
  const live = useStream(location, "review.watch", removed ? null : where);
  const review = live.value;
  const reading = useReading(readingKey(place, run), location, review?.changes);
  const terminal = agent && terminalSignal(agent).value ? agent : null;
  const needsTurns = terminal && (turnsOpen || typeof chosen === "number");
  const turns = useStream(location, "turn.watch", needsTurns ? { terminal } : null);

  // Once a run's work is kept or its worktree is removed, its record is all that there is to show.
  const onlyRecorded = removed || !!live.error || review?.changes.count === 0;
  const scope = chosen ?? (onlyRecorded && (removed || run?.kept) ? "run" : "review");
  const { lastTree } = reading;
  const shownTurn = turns.value?.find(({ number }) => number === scope);
  const trees = { tree: review?.tree, lastTree, turnEnd: shownTurn?.ended_at };
  const other = useScopedChanges(scope, { place, run, terminal, ...trees });
  const shown = scope === "review" ? { ...live, value: review?.changes } : other;
  const changes = shown.value;
  const comments = useComments(place, agent, changes, setWriting);

  const subject: ReviewSubject = { place, run, agent: terminal, tree: review?.tree ?? null };
  const hasNews = !!review && !!lastTree && lastTree !== review.tree;
  const isLive = scope === "review" && !!review;
  const keepable = !!review?.changes.count;
  const focusDiff = () => root.current?.querySelector<HTMLElement>(".diff-scroller")?.focus();
  const show = (next: ReviewScope | null) => (choose(next), focusDiff());
  const keep = () => keepable && void askKeep(place, { run: run?.id, tree: review.tree });
  const markReviewed = (reviewed: boolean) => {
    if (reviewed) reading.markLooked();
    void attempt(call("run.review", { run: run!.id, reviewed }));
  };
  const send = () => {
    if (sending || !comments.held.length) return;
    setSending(true);
    focusDiff();
    reading.markLooked();
    void sendComments(comments.held.map(({ holder }) => holder)).then(() => setSending(false));
  };
  const toggleTurns = () => {
    setTurnsOpen(!turnsOpen);
    if (turnsOpen && typeof scope === "number") show(null);
  };

  const scopes: [ReviewScope, string, unknown][] = [
    ["review", review?.target ? `Against ${review.target}` : "All changes", !removed],
    ["since", "Since I last looked", review && lastTree],
    ["uncommitted", "Not committed", review?.target],
    ["run", "What the run changed", run?.terminal],
    [scope, `Turn ${scope}`, typeof scope === "number"],
  ];
  const offered = scopes.filter(([, , available]) => available);
  const ownKeys: (DiffKey | false)[] = [
    { key: "k", title: "Keep", run: keep },
    !!run && { key: "r", title: "Mark the run reviewed", run: () => markReviewed(!run.reviewed) },
    { key: "S", title: "Send the comments", run: send },
    { key: "U", title: "Undo the last discard", run: () => undoDiscard(where) },
    !!lastTree && {
      key: "w",
      title: "Since I last looked",
      run: () => show(scope === "since" ? null : "since"),
    },
    !!terminal && { key: "t", title: "Turns", run: toggleTurns },
    !!terminal && { key: "a", title: "Show or fold the agent's reply", run: toggleReply },
    ...keys,
    ...reviewKeys.all.value.map((key) => ({ ...key, run: () => key.run(subject) })),
  ];

  const badges = !removed && <Slot name="review-badges" {...subject} />;
  const header = (buttons: ComponentChildren) => (
    <>
      <div class="review-header">
        {title?.(badges)}
        <div class="row review-tools">
          <select
            class="input review-scope"
            aria-label="Show"
            value={offered.findIndex(([each]) => each === scope)}
            onChange={({ currentTarget }) => choose(offered[currentTarget.selectedIndex]![0])}
          >
            {offered.map(([, label], index) => (
              <option value={index}>{label}</option>
            ))}
          </select>
          <span class="grow" />
          {terminal && (
            <IconButton
              icon={History}
              label="Turns"
              hint="T"
              pressed={turnsOpen}
              onClick={toggleTurns}
            />
          )}
          {buttons}
        </div>
        <div class="row review-summary">
          {changes && (
            <>
              <span class="truncate muted">
                {isLive && reading.viewed.size
                  ? `${reading.viewed.size}/${changes.count} viewed`
                  : plural(changes.count, "file")}
              </span>
              <LineCounts {...changes} />
            </>
          )}
          {!title && badges}
          <span class="grow" />
          {run && <Checkbox label="Reviewed" value={run.reviewed} onValue={markReviewed} />}
          {!removed && <Slot name="review-actions" {...subject} />}
          <Button icon={GitMerge} title="K" disabled={!keepable} onClick={keep}>
            Keep…
          </Button>
        </div>
      </div>
      {run?.error && <Banner tone="danger">{messageOf(run.error)}</Banner>}
      {!!run?.overlapped.length && (
        <Banner>
          {plural(run.overlapped.length, "other run")} worked in this worktree at the same time, so
          some changes may not be this one's.
        </Banner>
      )}
      {!!review?.mixed.length && (
        <Banner>These files also hold earlier uncommitted work: {review.mixed.join(", ")}</Banner>
      )}
      {!!review?.nested.length && (
        <Banner>
          These folders have a .git of their own, so their files are left out:{" "}
          {review.nested.join(", ")}
        </Banner>
      )}
      {subject.run?.warnings.map((warning) => (
        <Banner key={warning}>{messageOf(warning)}</Banner>
      ))}
      {removed && <Banner tone="muted">Its worktree has been removed.</Banner>}
      {!removed && <Slot name="review-banners" {...subject} />}
      {turnsOpen && turns.error && <Banner tone="danger">{messageOf(turns.error)}</Banner>}
      {turnsOpen && turns.value && (
        <TurnList
          turns={turns.value}
          shown={typeof scope === "number" ? scope : null}
          show={choose}
        />
      )}
      {terminal && <AgentReply terminal={terminal} turn={shownTurn} />}
      {isLive && hasNews && (
        <button type="button" class="review-news" title="W" onClick={() => show("since")}>
          Show what changed since I last looked
        </button>
      )}
    </>
  );

  const footer = writing ? (
    <CommentBox
      key={writing.comment.id}
      held={writing}
      close={() => (focusDiff(), setWriting(null))}
    />
  ) : (
    comments.held.length > 0 && <SendBar count={comments.held.length} busy={sending} send={send} />
  );
  const empty = changes ? (
    <Empty icon={FileDiff} title={scope === "since" ? "Nothing new" : "No changes"}>
      {isLive && "Edits show here as they are made."}
    </Empty>
  ) : (
    <HostPlaceholder location={location} error={shown.error} retry={shown.retry} />
  );
  const holder = terminal ?? `${location}:${worktree}`;
  return (
    <div ref={root} class="fill">
      <DiffViewer
        location={location}
        changes={changes}
        scope={String(scope)}
        header={header}
        footer={footer}
        empty={empty}
        keys={ownKeys.filter((key) => !!key)}
        annotations={comments.annotations}
        viewed={isLive ? reading.viewed : undefined}
        onViewed={isLive ? reading.markViewed : undefined}
        onDiscard={isLive ? (file, hunk) => discard(where, review, file, hunk) : undefined}
        onEdit={removed ? undefined : ({ path }, line) => openInEditor(place, path, line)}
        onComment={(...at) => setWriting({ holder, comment: newComment(place, ...at) })}
      />
    </div>
  );
}
