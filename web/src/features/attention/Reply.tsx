/** Answering an agent from the inbox: its dialog's choices, or a line of text. */
import { SendHorizontal } from "lucide-preact";
import { useRef, useState } from "preact/hooks";
import { call, reachable } from "../../link";
import type { Notice, Question, Terminal } from "../../protocol/generated";
import { attempt, Banner, Button, IconButton, useAsync } from "../../ui";
import { terminalLabel } from "../../workspace/describe";
import { textDraft } from "../../workspace/drafts";
import { openScreen } from "../conversation";
import { bodyOf } from "./policy";

export function QuestionReply({ notice, terminal }: { notice?: Notice; terminal: Terminal }) {
  const { id, agent, location } = terminal;
  const online = reachable(location);
  const { value, reload } = useAsync(
    () => call("agent.question", { terminal: id }),
    [notice?.id, agent?.since, terminal.busy, online],
  );
  // The last question stays while the link is down, and so does the field that is being typed in.
  const last = useRef<Question | null>(null);
  if (value !== undefined) last.current = value;
  const question = last.current;
  const noticed = notice ? bodyOf(notice) : agent?.reason;
  if (!question) return <p class="notice-text">{noticed}</p>;

  const { since, choices } = question;
  const named = { terminal: id, since, question: question.id || null };
  const answer = (text: string) => call("agent.answer", { ...named, answer: text }).finally(reload);
  const buttons = choices.filter((choice) => !choice.takes_text);
  const open = <Button onClick={() => openScreen(id)}>Open</Button>;
  return (
    <>
      <p class="notice-text">{question.text || noticed}</p>
      {question.cut && (
        <Banner actions={open}>
          This may be only part of the question. Read it in its terminal.
        </Banner>
      )}
      {buttons.length > 0 && (
        // The key makes new buttons for a new question, and new buttons take no click at first.
        <div key={`${since} ${question.id}`} class="notice-choices row">
          {buttons.map(({ key, label, detail }) => (
            <Button
              key={key}
              guarded
              data-choice={key}
              disabled={!online}
              onClick={() => void attempt(answer(key))}
            >
              <kbd>{key}</kbd>
              <span>
                {label}
                {detail && <span class="muted"> {detail}</span>}
              </span>
            </Button>
          ))}
        </div>
      )}
      {(!choices.length || buttons.length < choices.length) && (
        <ReplyField
          label={`Answer ${terminalLabel(terminal)}`}
          draft={draftFor(terminal, `answer ${since}`)}
          send={answer}
        />
      )}
    </>
  );
}

/** Below a conversation, which does not hold the question that the agent is asking now. */
export function OpenQuestion({ terminal }: { terminal: Terminal }) {
  if (!terminal.running || terminal.agent?.state !== "waiting") return null;
  return (
    <div class="notice box stack" role="group" aria-label="Question">
      <QuestionReply terminal={terminal} />
    </div>
  );
}

/** Once shown it stays, since the agent is gone for a moment as it sleeps or Moorage restarts. */
export function NextPrompt({ terminal }: { terminal: Terminal }) {
  const draft = draftFor(terminal, "reply");
  const shown = useRef(false);
  shown.current ||=
    terminal.agent?.state === "idle" || terminal.slept_by === "eco" || !!draft.value;
  if (!shown.current) return null;
  const send = (text: string) => call("agent.prompt", { terminal: terminal.id, text });
  return <ReplyField label={`Reply to ${terminalLabel(terminal)}`} draft={draft} send={send} />;
}

function draftFor({ id, lifetime }: Terminal, purpose: string) {
  return textDraft(`${purpose} ${id}`, { stored: lifetime === "durable" });
}

function ReplyField(props: {
  label: string;
  draft: ReturnType<typeof textDraft>;
  send: (text: string) => Promise<unknown>;
}) {
  const { label, draft, send } = props;
  const [busy, setBusy] = useState(false);
  const submit = async () => {
    if (busy || !draft.value.trim()) return;
    setBusy(true);
    await attempt(send(draft.value).then(() => draft.onValue("")));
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
        value={draft.value}
        onInput={(event) => draft.onValue(event.currentTarget.value)}
      />
      <IconButton guarded type="submit" icon={SendHorizontal} label="Send" disabled={busy} />
    </form>
  );
}
