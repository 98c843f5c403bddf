/** Line comments: writing one, and sending the unsent ones to the terminal's agent. */
import { SendHorizontal } from "lucide-preact";
import { useState } from "preact/hooks";
import { call, collection } from "../../link";
import type { LineComment } from "../../protocol/generated";
import { attempt, Button, plural, prompt, toast } from "../../ui";

export function askComment(terminal: string, comment: LineComment): Promise<unknown> {
  return prompt({
    title: `Comment on ${comment.path}:${comment.line}`,
    label: "Comment",
    value: comment.text,
    hint: "Ctrl+Enter saves it. Nothing is sent until you send the comments.",
    multiline: true,
    submit: (text) => call("comments.set", { terminal, comment: { ...comment, text } }),
  });
}

export async function sendComments(terminal: string): Promise<void> {
  toast(`Sent ${plural(await call("comments.send", { terminal }), "comment")}`, { tone: "ok" });
}

export function UnsentComments({ terminal }: { terminal: string | null }) {
  const [busy, setBusy] = useState(false);
  const count = terminal && collection("comments").value.get(terminal)?.length;
  if (!count) return null;
  const send = () => {
    setBusy(true);
    void attempt(sendComments(terminal)).then(() => setBusy(false));
  };
  return (
    <div class="unsent row">
      <span class="grow truncate">{busy && "Waiting for the agent to be free…"}</span>
      <Button variant="primary" icon={SendHorizontal} busy={busy} onClick={send}>
        Send {plural(count, "comment")}
      </Button>
    </div>
  );
}
