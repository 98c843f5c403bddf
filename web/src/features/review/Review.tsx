/** The review page: a worktree, a run, or the runs of one fan-out side by side. */
import { computed } from "@preact/signals";
import { GitCompareArrows, List, MessageSquare, Play, Trash2 } from "lucide-preact";
import { useLayoutEffect, useRef, useState } from "preact/hooks";
import { call, collection, loaded } from "../../link";
import {
  attempt,
  Button,
  confirm,
  Empty,
  IconButton,
  Loading,
  NumberedName,
  plural,
  TabList,
  useSize,
} from "../../ui";
import { Slot } from "../../widgets/Slot";
import { grouping } from "../../workspace/derived";
import { isPhone } from "../../workspace/device";
import type { Place } from "../../workspace/grouping";
import { currentPage, openPage } from "../../workspace/navigation";
import { runAction } from "../../workspace/registry";
import { batchesOf, selectReview, type ReviewSelection, type RunBatch } from "./policy";
import { ReviewColumn } from "./ReviewColumn";
import { ReviewList } from "./ReviewList";

/** The list of runs stays open only beside columns that are each this wide. */
const ROOMY_COLUMN_PIXELS = 760;
const LIST_PIXELS = 230;

const batches = computed(() =>
  batchesOf([...collection("runs").value.values()].filter(({ waiting }) => !waiting)),
);

/** Worktrees with changes that no run accounts for. The main checkout is always the user's too. */
const worktreesToReview = computed(() => {
  const runs = [...collection("runs").value.values()];
  const withRun = new Set(runs.map(({ location, worktree }) => `${location}:${worktree}`));
  return [...collection("worktree_states").value]
    .filter(([key, state]) => state.changed_count && (state.main || !withRun.has(key)))
    .map(([, state]) => state);
});

async function forget({ runs }: RunBatch): Promise<void> {
  const agreed = await confirm({
    title: `Forget ${plural(runs.length, "run")}?`,
    message: "The record and the diff go. Terminals, worktrees and branches stay.",
    confirmLabel: "Forget",
    danger: true,
  });
  if (agreed) await Promise.all(runs.map(({ id }) => call("run.forget", { run: id })));
}

export function Review({ params }: { params: Record<string, string> }) {
  // What was picked by default is remembered, so that a new run never takes over the screen.
  const picked = useRef<Record<string, string> | undefined>(undefined);
  const [, redraw] = useState(0);
  if (!loaded("runs").value || !loaded("worktree_states").value) return <Loading />;
  const places = grouping.value.groups.flatMap(({ place }) => place ?? []);
  const select = (wanted?: Record<string, string>) =>
    wanted && selectReview(wanted, batches.value, places);
  const [newest, changed] = [batches.value[0]?.runs[0], worktreesToReview.value[0]];
  const shown =
    select(params) ??
    select(picked.current) ??
    select(newest && { run: newest.id }) ??
    select(changed && { location: changed.location, worktree: changed.path });
  picked.current = shown?.params;

  if (!shown) {
    const start = (
      <Button variant="primary" icon={Play} onClick={() => runAction("command.run")}>
        New task
      </Button>
    );
    return (
      <Empty icon={GitCompareArrows} title="Nothing to review yet" actions={start}>
        Each run of a Command shows here, and so does each worktree that has changes.
      </Empty>
    );
  }
  const choose = (wanted: Record<string, string>) => {
    picked.current = wanted;
    if (currentPage.peek()) openPage("review", wanted);
    else redraw((count) => count + 1);
  };
  return <ReviewScreen shown={shown} choose={choose} />;
}

function ReviewScreen(props: {
  shown: ReviewSelection;
  choose: (params: Record<string, string>) => void;
}) {
  const { id, title, batch, entries, params } = props.shown;
  const root = useRef<HTMLDivElement>(null);
  const { width } = useSize(root);
  const [listWanted, setListWanted] = useState<boolean | null>(null);
  const [zoomed, setZoomed] = useState(false);
  const [focusedId, setFocusedId] = useState<string>();
  const current =
    entries.find((entry) => entry.id === focusedId) ??
    entries.find((entry) => entry.id === params.run) ??
    entries[0]!;
  const alone = zoomed || isPhone.value;
  const columns = alone ? [current] : entries;

  const focusColumn = (entry = current) =>
    root.current!.querySelectorAll<HTMLElement>(".run")[columns.indexOf(entry)]?.focus();
  useLayoutEffect(() => setFocusedId(undefined), [params.run]);
  useLayoutEffect(() => focusColumn(), [id, params.run, alone, alone && current.id]);
  const move = (by: number) => {
    const next = entries[entries.indexOf(current) + by];
    if (next && alone) setFocusedId(next.id);
    else if (next) focusColumn(next);
  };
  const keys = [
    { key: "ArrowLeft", title: "Previous, next run", run: () => move(-1) },
    { key: "ArrowRight", title: "Previous, next run", run: () => move(1) },
    { key: "z", title: "Show only this run", run: () => setZoomed(!zoomed) },
  ];
  const several = entries.length > 1;
  const zoom =
    several && !isPhone.value ? { on: zoomed, toggle: () => setZoomed(!zoomed) } : undefined;

  const listLength = batches.value.length + worktreesToReview.value.length;
  const roomy = width - LIST_PIXELS >= entries.length * ROOMY_COLUMN_PIXELS;
  const listOpen = listWanted ?? (roomy && listLength > 1);
  const choose = (wanted: Record<string, string>) => {
    if (isPhone.value) setListWanted(null);
    props.choose(wanted);
  };
  const places: Place[] = entries.flatMap(({ place }) => place ?? []);
  const unsent = [...collection("comments").value.values()].flat().length;
  return (
    <div ref={root} class="fill">
      <div class="toolbar review-toolbar row">
        <Button
          variant="ghost"
          icon={List}
          aria-label={`All reviews: ${listLength}`}
          aria-expanded={listOpen}
          onClick={() => setListWanted(!listOpen)}
        >
          {listLength || null}
        </Button>
        <b class="grow truncate" title={batch?.runs[0].prompt}>
          {title}
        </b>
        <Slot name="review-toolbar" places={places} />
        {unsent > 0 && (
          <IconButton
            icon={MessageSquare}
            label="Unsent comments"
            count={unsent}
            onClick={() => runAction("review.comments")}
          />
        )}
        {batch && (
          <IconButton
            guarded
            icon={Trash2}
            label="Forget"
            onClick={() => void attempt(forget(batch))}
          />
        )}
      </div>
      <div class="review">
        {listOpen && (
          <ReviewList
            batches={batches.value}
            worktrees={worktreesToReview.value}
            current={id}
            choose={choose}
          />
        )}
        <div class="fill">
          {alone && several && (
            <TabList label="Runs of this fan-out" class="tab-list run-tabs">
              {entries.map((entry) => (
                <button
                  key={entry.id}
                  type="button"
                  role="tab"
                  aria-selected={entry === current}
                  tabIndex={entry === current ? 0 : -1}
                  onClick={() => setFocusedId(entry.id)}
                >
                  <NumberedName text={entry.name} title={entry.name} />
                </button>
              ))}
            </TabList>
          )}
          <div class="run-columns">
            {columns.map((entry) => (
              <ReviewColumn
                key={entry.id}
                entry={entry}
                keys={several ? keys : []}
                zoom={zoom}
                onFocus={() => setFocusedId(entry.id)}
              />
            ))}
          </div>
        </div>
      </div>
    </div>
  );
}
