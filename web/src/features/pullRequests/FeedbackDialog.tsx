/** Shows a pull request's failed logs and open comments, and sends the ticked ones to the agent. */
import { CircleCheck } from "lucide-preact";
import { useState } from "preact/hooks";
import { call } from "../../link";
import type { Feedback } from "../../protocol/generated";
import {
  Badge,
  Banner,
  Checkbox,
  Dialog,
  Empty,
  FormDialog,
  plural,
  showDialog,
  toast,
  useAsync,
} from "../../ui";
import { HostPlaceholder } from "../../widgets/HostPlaceholder";
import type { WorktreeRef } from "../../workspace/worktrees";
import { promptOf } from "./policy";

const DIALOG = { title: "Feedback for the agent", width: 820 };

interface Props {
  place: WorktreeRef;
  close: (sent?: boolean) => void;
}

/** Resolves with true if something was sent. */
export async function askSendFeedback(place: WorktreeRef): Promise<boolean> {
  const sent = await showDialog<boolean>((close) => <FeedbackDialog {...{ place, close }} />);
  if (sent) toast("Added the feedback to the agent's queue.", { tone: "ok" });
  return !!sent;
}

function FeedbackDialog({ place, close }: Props) {
  const { location, worktree: path } = place;
  const { value, error, reload } = useAsync(
    () => call("pull_request.feedback", { location, path }),
    [],
  );
  if (value?.items.length) return <FeedbackForm place={place} close={close} feedback={value} />;
  return (
    <Dialog {...DIALOG} onClose={() => close()}>
      {value ? (
        <Empty icon={CircleCheck} title="No check fails, and no comment is open" />
      ) : (
        <HostPlaceholder location={location} error={error} retry={reload} />
      )}
    </Dialog>
  );
}

function FeedbackForm({ place, close, feedback }: Props & { feedback: Feedback }) {
  const [items, setItems] = useState(feedback.items.filter((i) => !i.sent).map(({ id }) => id));
  const send = async () => {
    const text = promptOf(feedback, items);
    await call("pull_request.send", {
      location: place.location,
      path: place.worktree,
      text,
      items,
    });
    close(true);
  };
  return (
    <FormDialog
      {...DIALOG}
      submitLabel={`Send ${plural(items.length, "item")}`}
      submit={send}
      disabled={!items.length}
      onClose={() => close()}
    >
      <Banner>
        Other people wrote this, and the agent may act on it. It gets exactly what is ticked.
      </Banner>
      <div class="feedback stack" role="region" aria-label="The prompt" tabIndex={0} autofocus>
        <pre>{feedback.intro}</pre>
        {feedback.items.map(({ id, text, sent }) => {
          const [heading, ...rest] = text.split("\n");
          const tick = (on: boolean) =>
            setItems(on ? [...items, id] : items.filter((each) => each !== id));
          return (
            <div key={id} class="feedback-item">
              <div class="row">
                <Checkbox label={heading} value={items.includes(id)} onValue={tick} />
                {sent && <Badge>Sent before</Badge>}
              </div>
              {rest.length > 0 && <pre>{rest.join("\n")}</pre>}
            </div>
          );
        })}
      </div>
      {feedback.omitted > 0 && (
        <p class="muted">{feedback.omitted} more did not fit, and come once these are sent.</p>
      )}
    </FormDialog>
  );
}
