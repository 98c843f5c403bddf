/** Answering an agent from the inbox: its dialog's choices, or a line of text. */
import { SendHorizontal } from "lucide-preact";
import { useState } from "preact/hooks";
import { call, reachable } from "../../link";
import type { Notice, Terminal } from "../../protocol/generated";
import { attempt, Button, IconButton, useAsync } from "../../ui";
import { terminalLabel } from "../../workspace/describe";
import { bodyOf } from "./policy";

export function QuestionReply({ notice, terminal }: { notice: Notice; terminal: Terminal }) {
  const { id, agent, location } = terminal;
  const online = reachable(location);
  const { value: question, reload } = useAsync(
    () => call("agent.question", { terminal: id }),
    [notice.id, agent?.since, terminal.busy, online],
  );
  if (!question || !online) return <p class="notice-text">{bodyOf(notice)}</p>;

  // With `since`, an answer that comes too late cannot land in the next dialog.
  const answer = (text: string) =>
    call("agent.answer", { terminal: id, answer: text, since: question.since }).finally(reload);
  return (
    <>
      <p class="notice-text">{question.text || bodyOf(notice)}</p>
      {question.choices.length ? (
        <div class="notice-choices row">
          {question.choices.map(({ key, label }) => (
            <Button
              key={`${question.since} ${key}`}
              guarded
              data-choice={key}
              onClick={() => void attempt(answer(key))}
            >
              <kbd>{key}</kbd>
              <span class="truncate" title={label}>
                {label}
              </span>
            </Button>
          ))}
        </div>
      ) : (
        <ReplyField label={`Answer ${terminalLabel(terminal)}`} send={answer} />
      )}
    </>
  );
}

export function NextPrompt({ terminal }: { terminal: Terminal }) {
  const send = (text: string) => call("agent.prompt", { terminal: terminal.id, text });
  return <ReplyField label={`Reply to ${terminalLabel(terminal)}`} send={send} />;
}

function ReplyField({ label, send }: { label: string; send: (text: string) => Promise<unknown> }) {
  const [text, setText] = useState("");
  const [busy, setBusy] = useState(false);
  const submit = async () => {
    if (busy || !text.trim()) return;
    setBusy(true);
    await attempt(send(text).then(() => setText("")));
    setBusy(false);
  };
  return (
    <form class="row" onSubmit={(event) => (event.preventDefault(), void submit())}>
      <input
        class="input"
        aria-label={label}
        placeholder={`${label}…`}
        autocomplete="off"
        readOnly={busy}
        value={text}
        onInput={(event) => setText(event.currentTarget.value)}
      />
      <IconButton type="submit" icon={SendHorizontal} label="Send" disabled={busy} />
    </form>
  );
}
