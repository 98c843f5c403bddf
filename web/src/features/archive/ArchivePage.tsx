/** The archive: its list, and one entry with its conversation and diff. */
import { Archive, ArchiveRestore, ArrowLeft, Trash2 } from "lucide-preact";
import { useState } from "preact/hooks";
import { call, collection, loaded, settings } from "../../link";
import type { ArchivedTask } from "../../protocol/generated";
import {
  attempt,
  Badge,
  Banner,
  baseName,
  Button,
  byteSize,
  confirm,
  Empty,
  ErrorState,
  IconButton,
  Loading,
  plural,
  RelativeTime,
  useAsync,
} from "../../ui";
import { openPage, openTerminal } from "../../workspace/navigation";
import { MessageRow } from "../conversation";
import { ColoredCode } from "../diff";
import { showWarnings, withTrust } from "../projects";

const MESSAGES_AT_A_TIME = 200;

async function restore({ id, location, repo }: ArchivedTask): Promise<void> {
  const restoring = () => call("archive.restore", { entry: id });
  const { terminal, warnings } = await withTrust({ location, cwd: repo ?? "~" }, restoring);
  showWarnings(warnings);
  if (terminal) openTerminal(terminal);
  else openPage("fleet");
}

async function purge(entries: readonly ArchivedTask[]): Promise<void> {
  const title = `Delete ${plural(entries.length, "archived task")} for good?`;
  const items = entries.map((entry) => entry.title);
  if (!(await confirm({ title, items, confirmLabel: "Delete", danger: true }))) return;
  await call("archive.purge", { entries: entries.map(({ id }) => id) });
}

function facts({ repo, branch, agent, tokens, cost }: ArchivedTask): string {
  const spent = [
    tokens && plural(tokens.input + tokens.output, "token"),
    cost && `$${cost.toFixed(2)}`,
  ];
  return [repo && baseName(repo), branch, agent, ...spent].filter(Boolean).join(" · ");
}

export function ArchivePage({ params }: { params: Record<string, string> }) {
  const all = collection("archive").value;
  if (!loaded("archive").value) return <Loading />;
  const chosen = all.get(params.entry ?? "");
  if (chosen) return <Entry key={chosen.id} entry={chosen} />;
  const entries = [...all.values()].sort((a, b) => b.archived_at - a.archived_at);
  const { days, megabytes } = settings.value.archive;
  if (!entries.length) {
    return (
      <Empty icon={Archive} title="The archive is empty">
        Archive tasks from the fleet view. They are kept for {plural(days, "day")}.
      </Empty>
    );
  }
  const size = byteSize(entries.reduce((sum, entry) => sum + entry.stored_bytes, 0));
  return (
    <div class="archive fill">
      <div class="column stack">
        <div class="row">
          <p class="grow muted">
            {plural(entries.length, "task")} in {size}, of at most {megabytes} MB. Each is kept for{" "}
            {plural(days, "day")}.
          </p>
          <Button variant="ghost" icon={Trash2} onClick={() => void attempt(purge(entries))}>
            Delete all…
          </Button>
        </div>
        {entries.map((entry) => (
          <Summary key={entry.id} entry={entry} />
        ))}
      </div>
    </div>
  );
}

function Summary({ entry }: { entry: ArchivedTask }) {
  return (
    <div class="archive-entry box row">
      <div class="grow">
        <button
          type="button"
          class="link-button truncate"
          onClick={() => openPage("archive", { entry: entry.id })}
        >
          {entry.title}
        </button>
        <p class="truncate muted">
          <RelativeTime at={entry.archived_at} /> · {facts(entry)}
        </p>
      </div>
      {entry.landed && <Badge tone="ok">Landed</Badge>}
      <Button guarded icon={ArchiveRestore} onClick={() => void attempt(restore(entry))}>
        Restore
      </Button>
      <IconButton icon={Trash2} label="Delete…" onClick={() => void attempt(purge([entry]))} />
    </div>
  );
}

function Entry({ entry }: { entry: ArchivedTask }) {
  const { value: work, error } = useAsync(() => call("archive.show", { entry: entry.id }), []);
  const [count, setCount] = useState(MESSAGES_AT_A_TIME);
  return (
    <div class="archive fill" tabIndex={0}>
      <div class="column stack">
        <div>
          <Button variant="ghost" icon={ArrowLeft} onClick={() => openPage("archive")}>
            All archived tasks
          </Button>
        </div>
        <Summary entry={entry} />
        {error ? <ErrorState title="It cannot be read" error={error} /> : !work && <Loading />}
        {work?.left_out.map((sentence) => (
          <Banner key={sentence}>{sentence}</Banner>
        ))}
        {work && !work.messages.length && <p class="plain-text">{work.prompt}</p>}
        {work && work.messages.length > count && (
          <Button onClick={() => setCount(count + MESSAGES_AT_A_TIME)}>Earlier messages</Button>
        )}
        {work?.messages.slice(-count).map((message) => (
          <MessageRow key={message.position} message={message} found={false} fromScreen={false} />
        ))}
        {work?.diff && (
          <pre class="archive-diff box">
            <ColoredCode code={work.diff} language="diff" />
          </pre>
        )}
      </div>
    </div>
  );
}
