/** One run or worktree of the review page, as a column beside the other runs of its fan-out. */
import { FileDiff, Maximize2, Minimize2, SquareTerminal } from "lucide-preact";
import type { ComponentChildren } from "preact";
import { terminal as terminalSignal } from "../../link";
import { Banner, Empty, IconButton, messageOf, NumberedName } from "../../ui";
import { openTerminal } from "../../workspace/navigation";
import type { DiffKey } from "../diff";
import { agentIn } from "./agents";
import { Outcome } from "./Outcome";
import type { ReviewEntry } from "./policy";
import { ReviewPane } from "./ReviewPane";

interface ReviewColumnProps {
  entry: ReviewEntry;
  keys: readonly DiffKey[];
  /** Absent if there is no other column to hide. */
  zoom?: { on: boolean; toggle: () => void };
  onFocus: () => void;
}

export function ReviewColumn({ entry, keys, zoom, onFocus }: ReviewColumnProps) {
  const { name, run, place } = entry;
  const agent = run ? run.terminal : (entry.agent ?? (place && agentIn(place)));
  const terminal = terminalSignal(agent ?? run?.setup_terminal ?? "").value;
  const show = () => terminal && openTerminal(terminal.id);
  const title = (badges?: ComponentChildren) => (
    <div class="row review-title">
      <NumberedName class="run-name" text={name} title={name} />
      {run && <Outcome run={run} />}
      {badges}
      <span class="grow" />
      <IconButton
        icon={SquareTerminal}
        label="Open its terminal"
        hint="O"
        disabled={!terminal}
        onClick={show}
      />
      {zoom && (
        <IconButton
          icon={zoom.on ? Minimize2 : Maximize2}
          label={zoom.on ? "Show all runs" : "Show only this run"}
          hint="Z"
          onClick={zoom.toggle}
        />
      )}
    </div>
  );
  // The diff holds the keyboard for the whole column.
  const onFocusIn = ({ target, currentTarget }: FocusEvent) => {
    const column = currentTarget as HTMLElement;
    if (target === column) column.querySelector<HTMLElement>(".diff-scroller")?.focus();
    onFocus();
  };
  return (
    <div
      class="run fill"
      role="group"
      aria-label={name}
      data-run={run?.id}
      tabIndex={-1}
      onFocusIn={onFocusIn}
    >
      {place ? (
        <ReviewPane
          key={entry.turn}
          place={place}
          run={run}
          agent={agent}
          turn={entry.turn}
          title={title}
          keys={[{ key: "o", title: "Open its terminal", run: show }, ...keys]}
        />
      ) : (
        <>
          <div class="review-header">{title()}</div>
          {run?.error && <Banner tone="danger">{messageOf(run.error)}</Banner>}
          <Empty icon={FileDiff} title="No changes">
            {run?.terminal ? "It did not run in a git repository." : "It has not started."}
          </Empty>
        </>
      )}
    </div>
  );
}
