/** An agent's queue, and a box that adds to it. It stays open, so that several can be added. */
import { useState } from "preact/hooks";
import { call, terminal as terminalById } from "../../link";
import { Button, Dialog, messageOf, TextArea } from "../../ui";
import { QueuedPrompts } from "../../widgets/QueuedPrompts";
import { terminalLabel } from "../../workspace/describe";
import { textDraft } from "../../workspace/drafts";

export function QueueDialog({ id, close }: { id: string; close: () => void }) {
  const [busy, setBusy] = useState(false);
  const [error, setError] = useState<string | null>(null);
  const terminal = terminalById(id).value;
  const key = `queue ${id}`;
  const draft = textDraft(key, { stored: terminal?.lifetime === "durable" });
  const add = async () => {
    const text = draft.value;
    if (busy || !text.trim()) return;
    setBusy(true);
    setError(null);
    try {
      await call("queue.add", { terminal: id, text });
      // The user may have begun the next prompt meanwhile.
      draft.onValue(textDraft(key).value.replace(text, ""));
    } catch (failure) {
      setError(messageOf(failure));
    }
    setBusy(false);
  };
  const onKeyDown = (event: KeyboardEvent) => {
    if (event.key !== "Enter" || event.shiftKey) return;
    event.preventDefault();
    event.stopPropagation();
    void add();
  };
  return (
    <Dialog
      title={terminal ? `Queue for ${terminalLabel(terminal)}` : "Queue"}
      width={560}
      onClose={close}
      onSubmit={() => void add()}
      footer={
        <>
          <Button onClick={() => close()}>Close</Button>
          <Button variant="primary" guarded={false} type="submit" disabled={!draft.value.trim()}>
            Add to queue
          </Button>
        </>
      }
    >
      <TextArea
        label="Prompt"
        hint="The agent gets it when its earlier turns are done. Shift+Enter starts a new line."
        error={error}
        autofocus
        rows={3}
        onKeyDown={onKeyDown}
        {...draft}
      />
      {terminal && <QueuedPrompts terminal={terminal} />}
    </Dialog>
  );
}
