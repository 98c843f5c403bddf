/** The review page: every run, and those of one fan-out side by side. */
import { computed } from "@preact/signals";
import { GitCompareArrows, Play, Trash2 } from "lucide-preact";
import { useLayoutEffect, useRef } from "preact/hooks";
import { call, collection, loaded } from "../../link";
import {
  arrowsMoveAmong,
  attempt,
  baseName,
  Button,
  confirm,
  Empty,
  IconButton,
  Loading,
  plural,
  RelativeTime,
} from "../../ui";
import { isPhone } from "../../workspace/device";
import { openPage } from "../../workspace/navigation";
import { runAction } from "../../workspace/registry";
import { awaitsReview, batchesOf, subjectOf, type RunBatch } from "./policy";
import { Outcome, RunColumn } from "./RunColumn";

const batches = computed(() => batchesOf(collection("runs").value.values()));

async function forget({ runs }: RunBatch): Promise<void> {
  const agreed = await confirm({
    title: `Forget ${plural(runs.length, "run")}?`,
    message: "The record and the diff go. Terminals, worktrees and branches stay.",
    confirmLabel: "Forget",
    danger: true,
  });
  if (agreed) await Promise.all(runs.map(({ id }) => call("run.forget", { run: id })));
}

function moveAmongRuns(event: KeyboardEvent): void {
  const all = [...(event.currentTarget as Element).querySelectorAll<HTMLElement>(".run")];
  const at = all.findIndex((run) => run.contains(event.target as Node));
  const inColumn = event.target === all[at];
  if (event.key === "ArrowLeft") all[at - 1]?.focus();
  else if (event.key === "ArrowRight") all[at + 1]?.focus();
  else if (event.key === "ArrowDown" && inColumn) {
    all[at]!.querySelector<HTMLElement>("[data-stop]")?.focus();
  } else return;
  event.preventDefault();
}

export function Review({ params }: { params: Record<string, string> }) {
  const columns = useRef<HTMLDivElement>(null);
  const all = batches.value;
  const shown = all.find(({ runs }) => runs.some(({ id }) => id === params.run)) ?? all[0];
  useLayoutEffect(() => {
    const at = Math.max(0, shown?.runs.findIndex(({ id }) => id === params.run) ?? 0);
    columns.current?.querySelectorAll<HTMLElement>(".run")[at]?.focus();
  }, [shown?.id]);

  if (!loaded("runs").value) return <Loading />;
  if (!shown) {
    const start = (
      <Button variant="primary" icon={Play} onClick={() => runAction("command.run")}>
        Run a Command
      </Button>
    );
    return (
      <Empty icon={GitCompareArrows} title="Nothing has run yet" actions={start}>
        Each run of a Command is recorded here, with what it changed.
      </Empty>
    );
  }
  return (
    <div class="review">
      {all.length > 1 && (
        <nav class="batches" aria-label="Runs" onKeyDown={arrowsMoveAmong("button")}>
          {all.map((batch) => (
            <BatchRow key={batch.id} batch={batch} current={batch === shown} />
          ))}
        </nav>
      )}
      <div class="fill">
        <div class="toolbar row">
          <b class="grow truncate" title={shown.runs[0].prompt}>
            {subjectOf(shown.runs[0])}
          </b>
          {!isPhone.value && (
            <span class="truncate muted">←→ runs · ↑↓ lines · Enter comments · K keeps</span>
          )}
          <IconButton icon={Trash2} label="Forget" onClick={() => void attempt(forget(shown))} />
        </div>
        <div ref={columns} class="run-columns" onKeyDown={moveAmongRuns}>
          {shown.runs.map((run) => (
            <RunColumn key={run.id} run={run} />
          ))}
        </div>
      </div>
    </div>
  );
}

function BatchRow({ batch, current }: { batch: RunBatch; current: boolean }) {
  const { runs } = batch;
  const [first] = runs;
  const representative = runs.find((run) => run.kept) ?? runs.find((run) => !run.ended_at) ?? first;
  const what = runs.length > 1 ? `${runs.length} × ${first.command}` : first.command;
  return (
    <button
      type="button"
      class="list-row batch"
      aria-current={current}
      tabIndex={current ? 0 : -1}
      onClick={() => openPage("review", { run: first.id })}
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
