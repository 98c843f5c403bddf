/** The right panel's Files tab: a folder's entries, or one file. */
import { ArrowUp, Ban, Copy, File, FileWarning, Folder, FolderOpen } from "lucide-preact";
import { useLayoutEffect, useRef, useState } from "preact/hooks";
import { callForData, reachable, useStream } from "../../link";
import type { OpenedPath, Terminal } from "../../protocol/generated";
import {
  Banner,
  baseName,
  byteSize,
  copyText,
  Empty,
  IconButton,
  useAsync,
  VirtualList,
} from "../../ui";
import { HostPlaceholder } from "../../widgets/HostPlaceholder";
import { openRightPanel } from "../../workspace/panels";
import "./files.css";
import { highlightedLine, ImageViewer, TextViewer } from "./viewers";

const ENTRY_ICONS = { folder: Folder, file: File, blocked: Ban };
const ENTRY_PIXELS = 28;

const parentOf = (path: string) => path.slice(0, path.lastIndexOf("/")) || "/";

export function Files({ terminal }: { terminal: Terminal }) {
  const { id, location, git, cwd } = terminal;
  const asked = terminal.right_panel?.path;
  const path = asked ?? git?.worktree ?? ".";
  const edits = useStream(location, "files.watch", { terminal: id, path }).value || 0;
  const { value, error, reload } = useAsync(
    () => callForData("files.open", { terminal: id, path }),
    [path, edits, git?.worktree ?? cwd, reachable(location)],
  );
  const opened = value?.result;
  const atRoot = opened ? opened.path === opened.root : !asked;
  const go = (to: string | null) => {
    highlightedLine.value = null;
    void openRightPanel(id, { path: to });
  };
  const up = () => atRoot || go(opened ? parentOf(opened.path) : null);

  // Opening an entry by keyboard replaces the focused list, so focus what replaces it.
  const frame = useRef<HTMLDivElement>(null);
  const byKeyboard = useRef(false);
  useLayoutEffect(() => {
    if (byKeyboard.current) frame.current!.querySelector<HTMLElement>("[data-start]")?.focus();
    byKeyboard.current = false;
  }, [opened?.path]);
  const onKeyDown = (event: KeyboardEvent) => {
    byKeyboard.current = event.key === "Enter" || event.key === "Backspace";
    if (event.key === "Backspace") up();
  };

  const name = opened ? baseName(opened.root) + opened.path.slice(opened.root.length) : asked;
  return (
    <div ref={frame} class="fill" onKeyDown={onKeyDown}>
      <div class="toolbar files-bar row">
        <IconButton icon={ArrowUp} label="Up" hint="Backspace" disabled={atRoot} onClick={up} />
        <span class="grow truncate mono" title={opened?.path}>
          {name}
        </span>
        {opened && (
          <IconButton icon={Copy} label="Copy path" onClick={() => void copyText(opened.path)} />
        )}
      </div>
      {value ? (
        <Content key={value.result.path} opened={value.result} data={value.data} go={go} />
      ) : (
        <HostPlaceholder location={location} error={error} retry={reload} />
      )}
    </div>
  );
}

interface ContentProps {
  opened: OpenedPath;
  data: Uint8Array<ArrayBuffer>;
  go: (path: string) => void;
}

function Content({ opened, data, go }: ContentProps) {
  if (opened.kind === "folder") return <Entries opened={opened} go={go} />;
  if (opened.kind === "text") return <TextViewer data={data} />;
  if (opened.kind === "image") return <ImageViewer opened={opened} data={data} />;
  const binary = opened.kind === "binary";
  return (
    <Empty icon={FileWarning} title={binary ? "A binary file" : "Too large to show"}>
      {byteSize(opened.size)}.{!binary && " The limit is in the settings, under Files."}
    </Empty>
  );
}

function Entries({ opened, go }: Omit<ContentProps, "data">) {
  const { entries } = opened;
  const [cursor, setCursor] = useState(0);
  if (!entries.length) return <Empty icon={FolderOpen} title="An empty folder" />;
  const enter = (index: number) => go(`${opened.path}/${entries[index]?.name ?? ""}`);
  const onKeyDown = (event: KeyboardEvent) => {
    const to = { ArrowDown: cursor + 1, ArrowUp: cursor - 1, Home: 0, End: Infinity }[event.key];
    if (to !== undefined) setCursor(Math.max(0, Math.min(to, entries.length - 1)));
    else if (event.key === "Enter") enter(cursor);
    else return;
    event.preventDefault();
  };
  return (
    <>
      {opened.cut && <Banner>Only the first {entries.length} entries are listed.</Banner>}
      <VirtualList
        class="entries"
        role="listbox"
        aria-label="Files"
        aria-activedescendant={entries[cursor] && `entry-${cursor}`}
        data-start
        tabIndex={0}
        items={entries}
        rowHeight={ENTRY_PIXELS}
        rowKey={({ name }) => name}
        reveal={cursor}
        onKeyDown={onKeyDown}
      >
        {({ name, kind, size }, index) => {
          const Icon = ENTRY_ICONS[kind];
          return (
            <div
              id={`entry-${index}`}
              class="list-row row"
              role="option"
              aria-selected={index === cursor}
              onClick={() => enter(index)}
            >
              <Icon size={14} class="muted" />
              <span class="grow truncate">{name}</span>
              {kind === "file" && <span class="muted">{byteSize(size)}</span>}
            </div>
          );
        }}
      </VirtualList>
    </>
  );
}
