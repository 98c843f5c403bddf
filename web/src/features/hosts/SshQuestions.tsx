/** What SSH asks while it connects: a passphrase, a second factor, a new host key. */
import { useState } from "preact/hooks";
import { call, collection } from "../../link";
import type { SshQuestion } from "../../protocol/generated";
import { attempt, Button, Dialog, TextField } from "../../ui";

export function SshQuestions() {
  const [first] = collection("host-questions").value.values();
  return first ? <Question key={first.id} {...first} /> : null;
}

function Question({ id, location, kind, text }: SshQuestion) {
  const [secret, setSecret] = useState("");
  const answer = (given: string | null) =>
    void attempt(call("hosts.answer", { question: id, answer: given }));
  return (
    <Dialog
      title={`SSH asks, for ${location}`}
      width={600}
      onClose={() => answer(null)}
      onSubmit={() => answer(kind === "secret" ? secret : "yes")}
      footer={
        <>
          {/* The dialog can open while the user types, and a stray Enter must not accept a key. */}
          <Button autofocus={kind !== "secret"} onClick={() => answer(null)}>
            Cancel
          </Button>
          {kind !== "notice" && (
            <Button type="submit" variant="primary">
              {kind === "secret" ? "Continue" : "Yes"}
            </Button>
          )}
        </>
      }
    >
      <pre class="dialog-items">{text}</pre>
      {kind === "secret" && (
        <TextField label="Answer" type="password" value={secret} onValue={setSecret} />
      )}
    </Dialog>
  );
}
