/** The archive of finished tasks: cleaning them up, reading and finding them, and restoring one. */
import { Archive } from "lucide-preact";
import { useEffect, useState } from "preact/hooks";
import { call } from "../../link";
import type { ArchiveHit, Query } from "../../protocol/generated";
import { Button } from "../../ui";
import { openPage } from "../../workspace/navigation";
import { registerAction, registerMenu, registerPage, registerSlot } from "../../workspace/registry";
import "./archive.css";
import { askArchive } from "./ArchiveDialog";
import { ArchivePage } from "./ArchivePage";

const TYPING_PAUSE_MS = 300;
const MAX_HITS = 200;

/** The archived tasks that match a search, each with its first matching line. */
function ArchiveHits({ query }: { query: Query }) {
  const [hits, setHits] = useState<ArchiveHit[]>([]);
  useEffect(() => {
    setHits([]);
    if (!query.text) return;
    const stop = new AbortController();
    // The search of terminals reports a bad query.
    const search = () =>
      void call("archive.search", { query, limit: MAX_HITS }, stop.signal).then(setHits, () => {});
    const timer = setTimeout(search, TYPING_PAUSE_MS);
    return () => (clearTimeout(timer), stop.abort());
  }, [query]);
  const first = hits.filter(({ entry }, at) => hits[at - 1]?.entry !== entry);
  if (!first.length) return null;
  return (
    <section class="archive-hits" aria-label="In the archive">
      {first.map(({ entry, title, text }) => (
        <Button
          key={entry}
          variant="ghost"
          icon={Archive}
          onClick={() => openPage("archive", { entry })}
        >
          <b class="truncate">{title}</b>
          <span class="grow truncate mono muted">{text}</span>
        </Button>
      ))}
    </section>
  );
}

export function installArchive(): void {
  registerPage({ id: "archive", title: "Archive", icon: Archive, component: ArchivePage });
  registerSlot("search-results", { id: "archive", component: ArchiveHits });
  registerAction({
    id: "archive.open",
    title: "Archive",
    icon: Archive,
    keywords: "restore finished tasks",
    run: () => openPage("archive"),
  });
  registerAction({
    id: "archive.landed",
    title: "Archive all landed tasks…",
    icon: Archive,
    keywords: "clean up disk worktrees",
    run: () => askArchive([]),
  });
  registerMenu("tasks", (tasks) => {
    const ids = tasks.flatMap(({ run, terminal, place }) => terminal?.id ?? (place ? run!.id : []));
    const label = tasks.length > 1 ? `Archive… (${ids.length})` : "Archive…";
    return [ids.length > 0 && { label, icon: Archive, hint: "A", run: () => askArchive(ids) }];
  });
}
