/** An agent's turns, newest first. Each can be shown as a diff, undone, and put back. */
import { Redo2, Undo2 } from "lucide-preact";
import { useState } from "preact/hooks";
import { call, LinkError } from "../../link";
import type { Turn } from "../../protocol/generated";
import {
  arrowsMoveAmong,
  attempt,
  Badge,
  confirm,
  IconButton,
  messageOf,
  plural,
  RelativeTime,
  toast,
} from "../../ui";
import { LineCounts } from "../diff";

async function undoTurn({ terminal, number }: Turn, redo: boolean): Promise<void> {
  const verb = redo ? "Redo" : "Undo";
  const send = (force: boolean) => call("turn.undo", { terminal, number, redo, force });
  try {
    await send(false);
  } catch (error) {
    if (!(error instanceof LinkError && error.code === "confirm")) throw error;
    const question = { title: `${verb} turn ${number}?`, message: messageOf(error) };
    if (!(await confirm({ ...question, confirmLabel: `${verb} anyway`, danger: true }))) return;
    await send(true);
  }
  toast(`${redo ? "Redid" : "Undid"} turn ${number}`, { tone: "ok" });
}

interface TurnListProps {
  turns: readonly Turn[];
  shown: number | null;
  /** Called with null to go back to the whole review. */
  show: (number: number | null) => void;
}

export function TurnList({ turns, shown, show }: TurnListProps) {
  return (
    <div class="turns" role="group" aria-label="Turns" onKeyDown={arrowsMoveAmong(".turn-button")}>
      {turns.toReversed().map((turn) => (
        <TurnRow key={turn.number} turn={turn} current={turn.number === shown} show={show} />
      ))}
      {!turns.length && <p class="diff-note muted">The agent has had no turn yet.</p>}
    </div>
  );
}

function TurnRow(props: { turn: Turn; current: boolean; show: TurnListProps["show"] }) {
  const { turn, current } = props;
  const [busy, setBusy] = useState(false);
  const undo = () => {
    if (busy) return;
    setBusy(true);
    void attempt(undoTurn(turn, !!turn.undone)).then(() => setBusy(false));
  };
  return (
    <div class="turn row" data-turn={turn.number}>
      <button
        type="button"
        class="list-row turn-button grow"
        aria-current={current}
        title={turn.prompt ?? undefined}
        onClick={() => props.show(current ? null : turn.number)}
      >
        <span class="row">
          <b>{turn.number}</b>
          <span class="grow truncate">{turn.prompt ?? "A turn whose prompt is not known"}</span>
          <span class="muted">
            <RelativeTime at={turn.started_at} short />
          </span>
        </span>
        <span class="row turn-facts muted">
          {!turn.ended_at ? (
            <Badge tone="accent">Working</Badge>
          ) : turn.changed_count ? (
            <>
              {plural(turn.changed_count, "file")} <LineCounts {...turn} />
            </>
          ) : (
            (turn.changes_error && messageOf(turn.changes_error)) || "No changes"
          )}
          {turn.undone && <Badge>Undone</Badge>}
          {turn.start_missed && (
            <Badge tone="warn" title="The files were not recorded before it began.">
              Start missed
            </Badge>
          )}
          {turn.brought_in_commits && (
            <Badge tone="warn" title="It merged, pulled or rebased. Its diff has those changes.">
              Brought in commits
            </Badge>
          )}
          {turn.shared_with.length > 0 && (
            <Badge tone="warn" title="Another agent's changes may be in its diff.">
              Shared worktree
            </Badge>
          )}
        </span>
      </button>
      <IconButton
        key={!turn.undone}
        guarded
        icon={turn.undone ? Redo2 : Undo2}
        label={`${turn.undone ? "Redo" : "Undo"} turn ${turn.number}`}
        disabled={!turn.ended_at || !turn.changed_count}
        onClick={undo}
      />
    </div>
  );
}
