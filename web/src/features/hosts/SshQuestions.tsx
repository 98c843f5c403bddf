/**
 * What SSH asks while it connects: a passphrase, a second factor, a new host key. A host can
 * reconnect while the user types elsewhere, so the dialog opens by itself only if it is expected.
 */
import { signal } from "@preact/signals";
import { KeyRound } from "lucide-preact";
import { useRef, useState } from "preact/hooks";
import { call, collection } from "../../link";
import type { SshQuestion } from "../../protocol/generated";
import { attempt, Banner, Button, Dialog, TextField } from "../../ui";
import { awaitedHost, expectQuestion } from "../../workspace/hosts";

/** The host that the dialog "Add a host" is connecting to. */
export const hostBeingAdded = signal<string | null>(null);

/** Opens the dialog of the first question that is waiting. */
export function openSshQuestion(): void {
  const [first] = collection("host-questions").value.values();
  if (first) expectQuestion(first.location);
}

export function SshQuestions() {
  const opened = useRef<string>(null);
  const all = [...collection("host-questions").value.values()];
  const expected = [hostBeingAdded.value, awaitedHost.value];
  const shown =
    all.find(({ id }) => id === opened.current) ??
    all.find(({ location }) => expected.includes(location));
  opened.current = shown?.id ?? null;
  if (shown) return <Question key={shown.id} {...shown} />;
  if (!all[0]) return null;
  return (
    <div class="offline" role="complementary" aria-label="SSH">
      <Banner icon={KeyRound} actions={<Button onClick={openSshQuestion}>Answer…</Button>}>
        SSH needs an answer from you to connect to <b>{all[0].location}</b>.
      </Banner>
    </div>
  );
}

function Question({ id, location, kind, text }: SshQuestion) {
  const [secret, setSecret] = useState("");
  const answer = (given: string | null) => {
    if (given !== null) expectQuestion(location);
    void attempt(call("hosts.answer", { question: id, answer: given }));
  };
  return (
    <Dialog
      title={`SSH asks, for ${location}`}
      width={600}
      onClose={() => answer(null)}
      onSubmit={() => answer(kind === "secret" ? secret : "yes")}
      footer={
        <>
          {/* An Enter that was meant for the dialog before must not accept a key. */}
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
