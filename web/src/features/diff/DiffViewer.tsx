/** A diff of any size: its file tree, its rows, and a cursor that the keyboard moves. */
import { Columns2, FolderTree, Keyboard } from "lucide-preact";
import type { ComponentChildren } from "preact";
import { useEffect, useId, useLayoutEffect, useMemo, useRef, useState } from "preact/hooks";
import { reachable } from "../../link";
import type { Changes, FileChange } from "../../protocol/generated";
import { attempt, IconButton, useSize } from "../../ui";
import { isPhone } from "../../workspace/device";
import { persistedSignal } from "../../workspace/signals";
import "./diff.css";
import { FileTree } from "./FileTree";
import { keyFor, type DiffKey } from "./keys";
import { showKeySheet } from "./KeySheet";
import { PatchLoader } from "./patches";
import { hunksOf, type PatchHunk, type PatchLine } from "./patchLines";
import type { DiffRow } from "./policy";
import { FileHeader, HunkStart, LineView } from "./rowViews";
import { headerKey, useDiffRows, type DiffAnnotation } from "./useDiffRows";
import { useWindowedRows } from "./useWindowedRows";

/** In less width, the tree covers the diff while it is open. */
const MIN_WIDTH_WITH_TREE = 720;
const MIN_SPLIT_WIDTH = 640;

const prefersSplit = persistedSignal("diff-split", false);
const prefersTree = persistedSignal("diff-tree", true);

/** A control is offered only if its function is given. */
interface DiffViewerProps {
  location: string;
  changes: Changes | undefined;
  /** Names what is compared. When it changes, the viewer starts from the top. */
  scope: string;
  /** Drawn above the diff, around the viewer's own buttons. The keys work there too. */
  header: (buttons: ComponentChildren) => ComponentChildren;
  footer?: ComponentChildren;
  /** Shown while there is no changed file. */
  empty: ComponentChildren;
  keys: readonly DiffKey[];
  annotations: readonly DiffAnnotation[];
  viewed?: ReadonlySet<string>;
  onViewed?: (file: FileChange, viewed: boolean) => unknown;
  onComment?: (file: FileChange, line: PatchLine, lines: readonly PatchLine[]) => unknown;
  onEdit?: (file: FileChange, line: number) => unknown;
  /** `hunk` is a hunk's header. Without it, the whole file is meant. */
  onDiscard?: (file: FileChange, hunk?: string) => unknown;
}

export function DiffViewer(props: DiffViewerProps) {
  const { location, changes, scope, annotations, viewed } = props;
  const { onViewed, onComment, onEdit, onDiscard } = props;
  const id = useId();
  const root = useRef<HTMLDivElement>(null);
  const scroller = useRef<HTMLDivElement>(null);
  const list = useRef<HTMLDivElement>(null);
  const filter = useRef<HTMLInputElement>(null);
  const { width } = useSize(root);
  const [cursor, setCursor] = useState<{ key: string; side: number } | null>(null);
  const [finding, setFinding] = useState(false);
  const patches = useMemo(() => new PatchLoader(), [scope]);
  const split = prefersSplit.value && width >= MIN_SPLIT_WIDTH;
  const diff = useDiffRows({ location, changes, patches, split, viewed, annotations });
  const { rows, files } = diff;
  const view = useWindowedRows(scroller, list, rows);
  const drawn = rows.slice(view.start, view.end);
  void patches.colorings.value; // Redraw when colours arrive.

  const online = reachable(location);
  useEffect(() => patches.forgetErrors(), [online, changes]);
  useEffect(() => {
    if (!changes || !online) return;
    const near = [...new Set(drawn.map(({ path }) => path))].flatMap((at) => files.get(at) ?? []);
    const open = near.filter(({ path, notice }) => !notice && !diff.isFolded(path));
    patches.want(location, changes.comparison, open);
  }, [rows, view.start, view.end, online]);
  useLayoutEffect(() => {
    setCursor(null);
    scroller.current!.scrollTop = 0;
  }, [scope]);
  useLayoutEffect(() => void (finding && !isPhone.value && filter.current?.focus()), [finding]);

  // Keys act on what is in view, so a cursor that was scrolled away counts as being at the top.
  const cursorOffset = drawn.findIndex(({ key }) => key === cursor?.key);
  const cursorAt = view.start + cursorOffset;
  const hasCursor = cursorOffset >= 0 && view.isVisible(cursorAt);
  const at = hasCursor ? cursorAt : view.first;
  const here = rows[at];
  const file = files.get(here?.path ?? "");
  const lineHere =
    here?.kind === "line" ? (here.sides[cursor?.side ?? 1] ?? here.sides.find(Boolean)) : null;

  function goTo(row: DiffRow | undefined, atTop = false): void {
    if (!row) return;
    setCursor({ key: row.key, side: cursor?.side ?? 1 });
    view.reveal(row.key, atTop);
    scroller.current!.focus();
  }
  const step = (by: number) =>
    goTo(rows[hasCursor ? Math.max(0, Math.min(at + by, rows.length - 1)) : at]);
  const next = (fits: (row: DiffRow) => boolean) => rows.find((row, n) => n > at && fits(row));
  const previous = (fits: (row: DiffRow) => boolean) => rows.slice(0, at).findLast(fits);
  const isFile = (row: DiffRow) => row.kind === "file";
  const isChange = (row: DiffRow) => row.kind === "loading" || (row.kind === "gap" && !!row.hunk);
  const headerOf = (path: string) => rows.find(({ key }) => key === headerKey(path));

  function fold({ path }: FileChange): void {
    diff.setFolded(path, !diff.isFolded(path));
    goTo(headerOf(path));
  }
  function mark(marked: FileChange, goOn = false): void {
    const wasViewed = !!viewed?.has(marked.path);
    const unread = next((row) => isFile(row) && !viewed?.has(row.path));
    diff.resetFold(marked.path);
    void attempt(() => onViewed?.(marked, !wasViewed));
    if (goOn && !wasViewed && unread) goTo(unread, true);
    else goTo(headerOf(marked.path));
  }
  function comment(path: string, line: PatchLine): void {
    onComment?.(files.get(path)!, line, patches.get(path)!.lines);
  }
  function edit(edited: FileChange, line?: PatchLine | null, hunk?: PatchHunk | null): void {
    const lines = patches.get(edited.path)?.lines ?? [];
    const from = (hunk ?? hunksOf(lines)[0])?.start;
    const changed = lines.slice(from).find(({ kind }) => kind !== "same");
    void attempt(() => onEdit?.(edited, (line ?? changed)?.after ?? 1));
  }
  function discard(discarded: FileChange, hunk?: PatchHunk | null): void {
    const shown = patches.get(discarded.path);
    const outdated = shown && shown.key !== discarded.key && !diff.isFolded(discarded.path);
    void attempt(() => {
      if (outdated && !discarded.notice) throw new Error("That file has just changed. Look again.");
      return onDiscard?.(discarded, hunk?.header);
    });
  }
  function activate(): void {
    if (here?.kind === "annotation") annotations.find((one) => one.id === here.id)?.open();
    else if (here?.kind === "gap" && here.hidden) diff.expand(here.key);
    else if (here?.kind === "file" && hasCursor) fold(file!);
    else commentHere();
  }
  function commentHere(): void {
    const row = lineHere ? here : next((each) => each.kind === "line");
    if (row?.kind !== "line") return;
    goTo(row);
    comment(row.path, lineHere ?? row.sides.findLast(Boolean)!);
  }
  function choose(path?: string): void {
    setFinding(false);
    scroller.current!.focus();
    if (path) diff.setFolded(path, false);
    if (path) goTo(headerOf(path), true);
  }

  const hunkHere = here && "hunk" in here ? here.hunk : null;
  const moves = (title: string, table: Record<string, () => void>) =>
    Object.entries(table).map(([key, run]) => ({ key, title, run, repeats: true }));
  const offered: (DiffKey | undefined)[] = [
    ...moves("Move by line", { ArrowUp: () => step(-1), ArrowDown: () => step(1) }),
    ...moves("Move by page", {
      PageUp: () => step(-view.pageRows),
      PageDown: () => step(view.pageRows),
    }),
    ...moves("First, last line", { Home: () => goTo(rows[0]), End: () => goTo(rows.at(-1)) }),
    ...moves("Previous, next hunk", {
      N: () => goTo(previous(isChange), true),
      n: () => goTo(next(isChange), true),
    }),
    ...moves("Previous, next file", {
      "[": () => goTo(previous(isFile), true),
      "]": () => goTo(next(isFile), true),
    }),
    { key: "/", title: "Find a file", run: () => (setFinding(true), filter.current?.focus()) },
    { key: "Enter", title: "Comment, fold or expand", run: activate },
    onViewed && { key: "v", title: "Viewed, and next file", run: () => file && mark(file, true) },
    onEdit && {
      key: "e",
      title: "Open in editor",
      run: () => file && edit(file, lineHere, hunkHere),
    },
    onDiscard && {
      key: "X",
      title: "Discard the hunk or file",
      run: () => hasCursor && (hunkHere || here!.kind === "file") && discard(file!, hunkHere),
    },
    { key: "s", title: "Split or unified", run: () => (prefersSplit.value = !prefersSplit.value) },
    ...props.keys,
    { key: "?", title: "This list", run: () => showKeySheet(keys) },
  ];
  const keys: DiffKey[] = offered.filter((key) => !!key);
  function onKeyDown(event: KeyboardEvent): void {
    const found = !event.defaultPrevented && keyFor(event, keys);
    if (!found) return;
    event.preventDefault();
    if (found.repeats || !event.repeat) void attempt(found.run);
  }

  const drawHeader = (shown: FileChange) => (
    <FileHeader
      file={shown}
      folded={diff.isFolded(shown.path)}
      generated={diff.generated.has(shown.path)}
      viewed={!!viewed?.has(shown.path)}
      fold={() => fold(shown)}
      mark={onViewed && (() => mark(shown))}
      edit={onEdit && shown.status !== "deleted" ? () => edit(shown) : undefined}
      discard={onDiscard && !shown.submodule ? () => discard(shown) : undefined}
    />
  );
  function draw(row: DiffRow, index: number): ComponentChildren {
    const shown = files.get(row.path)!;
    switch (row.kind) {
      case "file":
        return drawHeader(shown);
      case "loading":
        return <div style={{ height: `${view.tops[index + 1]! - view.tops[index]!}px` }} />;
      case "note":
        return <p class="diff-note muted">{row.text}</p>;
      case "annotation": {
        const above = rows.slice(0, index).findLast(({ kind }) => kind !== "annotation");
        return annotations.find((one) => one.id === row.id)?.draw(above?.kind === "line");
      }
      case "gap": {
        const partial = onDiscard && !shown.submodule && /modified|renamed/.test(shown.status);
        const discardHunk = partial ? () => discard(shown, row.hunk) : undefined;
        return <HunkStart {...row} expand={() => diff.expand(row.key)} discard={discardHunk} />;
      }
      case "line":
        return row.sides.map((line, side) => (
          <div
            class="diff-line mono"
            data-kind={line?.kind ?? "absent"}
            onPointerDown={() => setCursor({ key: row.key, side })}
          >
            {line && (
              <LineView
                line={line}
                patch={patches.get(row.path)!}
                old={row.sides.length > 1 && side === 0}
                comment={onComment && (() => comment(row.path, line))}
              />
            )}
          </div>
        ));
    }
  }

  const wide = width >= MIN_WIDTH_WITH_TREE;
  const hasTree = files.size > 0 && (finding || (wide && prefersTree.value));
  const toggleTree = () => {
    if (wide) prefersTree.value = !hasTree;
    setFinding(!wide && !hasTree);
  };
  const topRow = rows[view.first];
  const headerInPlace = topRow?.kind === "file" && view.top <= view.tops[view.first]! + 1;
  const pinned = !headerInPlace && files.get(topRow?.path ?? "");
  return (
    <div ref={root} class="diff-viewer fill" data-wide={wide} onKeyDown={onKeyDown}>
      {props.header(
        <>
          <IconButton
            icon={FolderTree}
            label="Files"
            hint="/"
            pressed={hasTree}
            onClick={toggleTree}
          />
          {width >= MIN_SPLIT_WIDTH && (
            <IconButton
              icon={Columns2}
              label="Split view"
              hint="S"
              pressed={split}
              onClick={() => (prefersSplit.value = !split)}
            />
          )}
          {!isPhone.value && (
            <IconButton
              icon={Keyboard}
              label="Keys"
              hint="?"
              onClick={() => void showKeySheet(keys)}
            />
          )}
        </>,
      )}
      <div class="diff-body">
        {hasTree && (
          <FileTree
            files={changes!.files}
            current={file?.path}
            viewed={viewed}
            filterRef={filter}
            choose={choose}
          />
        )}
        <div class="fill">
          {pinned && <div class="diff-pinned">{drawHeader(pinned)}</div>}
          <div
            ref={scroller}
            class="diff-scroller"
            role="group"
            aria-label="Diff"
            aria-activedescendant={hasCursor ? id : undefined}
            data-start
            tabIndex={0}
            onScroll={view.onScroll}
          >
            <div
              ref={list}
              class="diff-rows"
              style={{ height: `${view.tops.at(-1)}px`, paddingTop: `${view.tops[view.start]}px` }}
            >
              {drawn.map((row, offset) => (
                <div
                  key={row.key}
                  id={offset === cursorOffset ? id : undefined}
                  class="diff-row"
                  data-row={row.kind}
                  data-cursor={offset === cursorOffset ? "" : undefined}
                  onPointerDown={() => row.kind !== "line" && setCursor({ key: row.key, side: 1 })}
                >
                  {draw(row, view.start + offset)}
                </div>
              ))}
            </div>
            {!files.size && props.empty}
          </div>
        </div>
      </div>
      {props.footer}
    </div>
  );
}
