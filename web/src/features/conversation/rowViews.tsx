/** Draws the rows of a conversation: a message, folded tool calls, and the end of a turn. */
import { ChevronRight, CircleAlert, Copy, Ellipsis, FileDiff } from "lucide-preact";
import { useState } from "preact/hooks";
import { collection } from "../../link";
import type { Message, Terminal, Turn } from "../../protocol/generated";
import { Badge, copyText, IconButton, plural, RelativeTime } from "../../ui";
import { openPage } from "../../workspace/navigation";
import { LineCounts } from "../diff";
import { idOf } from "./policy";
import { ReplyText } from "./ReplyText";

const compact = new Intl.NumberFormat("en", { notation: "compact" });

/** `found` marks a search hit. With `fromScreen`, a reply is the end of the agent's screen. */
export function MessageRow(props: { message: Message; found: boolean; fromScreen: boolean }) {
  const { message, found, fromScreen } = props;
  const { kind, text = "" } = message;
  return (
    <div class="message" data-message={idOf(message)} data-kind={kind} aria-current={found}>
      {kind === "tool" ? (
        <ToolCall message={message} found={found} />
      ) : kind === "reply" ? (
        <>
          <ReplyText text={text} source={fromScreen ? "screen" : "conversation"} />
          <IconButton icon={Copy} label="Copy the reply" onClick={() => void copyText(text)} />
        </>
      ) : (
        <>
          {kind === "error" && <CircleAlert size={14} role="img" aria-label="Error" />}
          {kind === "prompt" && <span class="visually-hidden">Prompt: </span>}
          <p class="plain-text">{text}</p>
        </>
      )}
    </div>
  );
}

function ToolCall({ message, found }: { message: Message; found: boolean }) {
  const { tool, text, input, output, failed } = message;
  const [chosen, setOpen] = useState<boolean>();
  const open = chosen ?? found;
  return (
    <>
      <button
        type="button"
        class="tool-call row"
        aria-expanded={open}
        onClick={() => setOpen(!open)}
      >
        <ChevronRight size={13} />
        <b>{tool ?? "Tool"}</b>
        <span class="grow truncate mono">{text}</span>
        {failed && <Badge tone="danger">Failed</Badge>}
      </button>
      {open && (
        <div class="tool-detail">
          {(input || text) && <pre>{input || text}</pre>}
          <p class="caption">{output ? "Result" : output === "" ? "No output" : "No result yet"}</p>
          {output && <pre>{output}</pre>}
        </div>
      )}
    </>
  );
}

export function FoldedTools({ hidden, unfold }: { hidden: Message[]; unfold: () => void }) {
  const failures = hidden.filter(({ failed }) => failed).length;
  return (
    <button type="button" class="tool-call row" aria-expanded={false} onClick={unfold}>
      <Ellipsis size={13} />
      <b>{plural(hidden.length, "tool call")}</b>
      <span class="grow truncate">{[...new Set(hidden.map(({ tool }) => tool))].join(", ")}</span>
      {failures > 0 && <Badge tone="danger">{failures} failed</Badge>}
    </button>
  );
}

function openDiff({ id, location }: Terminal, { number, worktree }: Turn): void {
  const run = [...collection("runs").value.values()].find(
    (each) => each.terminal === id && each.worktree === worktree,
  );
  const turn = String(number);
  if (run) openPage("review", { run: run.id, turn });
  else openPage("review", { location, worktree: worktree!, agent: id, turn });
}

export function TurnEnd({ terminal, turn }: { terminal: Terminal; turn: Turn }) {
  const { number, changed_count, tokens, outcome } = turn;
  return (
    <div class="turn-end row muted" data-turn={number}>
      <span>Turn {number}</span>
      {changed_count > 0 && turn.worktree ? (
        <button
          type="button"
          class="link-button row"
          title="Show this turn's diff"
          onClick={() => openDiff(terminal, turn)}
        >
          <FileDiff size={13} />
          {plural(changed_count, "file")} <LineCounts {...turn} />
        </button>
      ) : (
        turn.comparison && <span>No changes</span>
      )}
      {turn.undone && <Badge>Undone</Badge>}
      {outcome === "interrupted" && <Badge tone="warn">Interrupted</Badge>}
      <span class="grow" />
      {!!tokens?.output && (
        <span title="Tokens">
          {compact.format(tokens.input)} in, {compact.format(tokens.output)} out
        </span>
      )}
      <RelativeTime at={turn.ended_at!} short />
    </div>
  );
}
