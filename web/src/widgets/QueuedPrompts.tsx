/** The prompts that wait for a terminal's agent, with the means to edit, reorder and remove them. */
import { ArrowDown, ArrowUp, LoaderCircle, Pause, Pencil, Play, X } from "lucide-preact";
import { useLayoutEffect, useRef, useState } from "preact/hooks";
import { call, reachable } from "../link";
import type { QueuedPrompt, QueueSummary, Terminal } from "../protocol/generated";
import { attempt, Banner, Button, IconButton, messageOf, plural, useAsync } from "../ui";
import "./queue.css";

type QueuePause = NonNullable<QueueSummary["paused"]>;

/** The same words as `PAUSE_PHRASES` in Python. */
const PAUSE_PHRASES: Record<QueuePause, string> = {
  user: "you paused it",
  question: "the agent is asking something",
  draft: "there is unsent text in the agent's input box",
  asleep: "the terminal is asleep",
  error: "the last turn stopped with an error",
  interrupted: "the last turn was interrupted",
  limit: "the agent has reached a limit",
  ended: "the agent ended or slept before its work was done",
  failed: "the first prompt may not have arrived, so look at the terminal",
};
/** These end by themselves once their cause has gone, so there is nothing to resume. */
const PASSING: readonly QueuePause[] = ["question", "draft", "asleep"];

export function describeQueue({ count, paused }: QueueSummary): string {
  const queued = `${plural(count, "prompt")} queued`;
  return paused ? `${queued}. Paused: ${PAUSE_PHRASES[paused]}.` : queued;
}

/** Draws nothing while the queue is empty. */
export function QueuedPrompts({ terminal }: { terminal: Terminal }) {
  return terminal.queue && <Queue key={terminal.id} terminal={terminal} summary={terminal.queue} />;
}

function Queue({ terminal, summary }: { terminal: Terminal; summary: QueueSummary }) {
  const { id, location } = terminal;
  const { value, error } = useAsync(
    () => call("queue.show", { terminal: id }),
    [summary.changed_at, reachable(location)],
  );
  const prompts = value?.prompts ?? [];
  const resumable = !!summary.paused && !PASSING.includes(summary.paused);
  return (
    <section class="queue" aria-label="Queued prompts" data-paused={!!summary.paused}>
      <div class="queue-header row">
        <span class="grow" role="status">
          {describeQueue(summary)}
        </span>
        <Button
          guarded
          variant={resumable ? "default" : "ghost"}
          icon={resumable ? Play : Pause}
          onClick={() => void attempt(call("queue.pause", { terminal: id, paused: !resumable }))}
        >
          {resumable ? "Resume" : "Pause"}
        </Button>
      </div>
      {!!error && <Banner>{messageOf(error)}</Banner>}
      <ol class="queue-list">
        {prompts.map((prompt, index) => (
          <Row
            key={prompt.id}
            terminal={terminal}
            prompt={prompt}
            position={index + 1}
            isFirst={index === 0 || prompts[index - 1]!.sending}
            isLast={index === prompts.length - 1}
          />
        ))}
      </ol>
    </section>
  );
}

function Row(props: {
  terminal: Terminal;
  prompt: QueuedPrompt;
  position: number;
  isFirst: boolean;
  isLast: boolean;
}) {
  const { terminal, prompt, position, isFirst, isLast } = props;
  const [edit, setEdit] = useState<string | null>(null);
  const named = { terminal: terminal.id, prompt: prompt.id };
  const move = (by: number) => attempt(call("queue.edit", { ...named, position: position + by }));
  const remove = () =>
    attempt(call("queue.remove", { terminal: terminal.id, prompts: [prompt.id] }));
  const save = (text: string) =>
    attempt(call("queue.edit", { ...named, text }).then(() => setEdit(null)));
  return (
    <li class="queue-row">
      <span class="queue-number">{position}</span>
      {edit === null ? (
        <p class="queue-text grow">{prompt.text}</p>
      ) : (
        <Editor text={edit} onText={setEdit} save={() => void save(edit)} />
      )}
      {prompt.sending && <LoaderCircle size={14} class="spin" role="img" aria-label="Sending" />}
      {!prompt.sending && edit === null && (
        <span class="queue-buttons">
          <IconButton
            icon={ArrowUp}
            label="Move up"
            disabled={isFirst}
            onClick={() => void move(-1)}
          />
          <IconButton
            icon={ArrowDown}
            label="Move down"
            disabled={isLast}
            onClick={() => void move(1)}
          />
          <IconButton icon={Pencil} label="Edit" onClick={() => setEdit(prompt.text)} />
          <IconButton guarded icon={X} label="Remove" onClick={() => void remove()} />
        </span>
      )}
    </li>
  );
}

function Editor(props: { text: string; onText: (text: string | null) => void; save: () => void }) {
  const { text, onText, save } = props;
  const field = useRef<HTMLTextAreaElement>(null);
  useLayoutEffect(() => field.current!.focus(), []);
  const onKeyDown = (event: KeyboardEvent) => {
    const saves = event.key === "Enter" && !event.shiftKey;
    if (!saves && event.key !== "Escape") return;
    event.preventDefault();
    event.stopPropagation();
    if (saves) save();
    else onText(null);
  };
  return (
    <div class="queue-editor grow">
      <textarea
        ref={field}
        class="input"
        rows={3}
        aria-label="Queued prompt"
        value={text}
        onInput={(event) => onText(event.currentTarget.value)}
        onKeyDown={onKeyDown}
      />
      <div class="row">
        <Button onClick={() => onText(null)}>Cancel</Button>
        <Button variant="primary" guarded={false} disabled={!text.trim()} onClick={save}>
          Save
        </Button>
      </div>
    </div>
  );
}
