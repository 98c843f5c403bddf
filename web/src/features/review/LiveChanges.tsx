/** The right panel's Changes tab: the live diff of a terminal's worktree. */
import { FileDiff, GitMerge } from "lucide-preact";
import { useStream } from "../../link";
import type { Terminal } from "../../protocol/generated";
import { Button, Empty, plural } from "../../ui";
import { HostPlaceholder } from "../../widgets/HostPlaceholder";
import { persistedSignal } from "../../workspace/signals";
import { ChangeList, LineCounts } from "./ChangeList";
import { UnsentComments } from "./comments";
import { askKeep } from "../keep";

const since = persistedSignal<"base" | "commit">("changes-since", "base");

export function LiveChanges({ terminal }: { terminal: Terminal }) {
  const { id, location, git } = terminal;
  const wanted = git && { location, path: git.worktree, since: since.value };
  const { value: changes, error, retry } = useStream(location, "changes.watch", wanted);
  if (!git) {
    return (
      <Empty icon={FileDiff} title="Not in a git repository">
        Changes show here while this terminal is in one.
      </Empty>
    );
  }
  if (!changes) return <HostPlaceholder location={location} error={error} retry={retry} />;
  return (
    <>
      <div class="toolbar row">
        <select
          class="input changes-since"
          aria-label="Compare with"
          value={since.value}
          onChange={(event) => (since.value = event.currentTarget.value as "base" | "commit")}
        >
          <option value="base">Since {changes.base ?? "its base"}</option>
          <option value="commit">Not committed</option>
        </select>
        <span class="truncate muted">{plural(changes.count, "file")}</span>
        <LineCounts {...changes} />
        <span class="grow" />
        <Button
          icon={GitMerge}
          disabled={!changes.count}
          onClick={() => void askKeep({ location, ...git })}
        >
          Keep…
        </Button>
      </div>
      {changes.count ? (
        <ChangeList location={location} terminal={terminal.agent ? id : null} changes={changes} />
      ) : (
        <Empty icon={FileDiff} title="No changes">
          Edits show here as they are made.
        </Empty>
      )}
      <UnsentComments terminal={id} />
    </>
  );
}
