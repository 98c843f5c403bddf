/** The changed files as a tree, with a filter. */
import { Check, ChevronDown, ChevronRight } from "lucide-preact";
import type { Ref } from "preact";
import { useMemo, useState } from "preact/hooks";
import type { FileChange } from "../../protocol/generated";
import { VirtualList } from "../../ui";
import { isPhone } from "../../workspace/device";
import { fileTreeOf, type FileTreeNode } from "./policy";

const STATUS_MARKS = {
  added: ["A", "ok"],
  modified: ["M", "warn"],
  deleted: ["D", "danger"],
  renamed: ["R", "accent"],
};

export function FileTree(props: {
  files: readonly FileChange[];
  current: string | undefined;
  viewed: ReadonlySet<string> | undefined;
  filterRef: Ref<HTMLInputElement>;
  /** Called with no path if the user leaves the tree without choosing. */
  choose: (path?: string) => void;
}) {
  const { files, viewed, choose } = props;
  const [filter, setFilter] = useState("");
  const [picked, setPicked] = useState<string>();
  const [collapsed, setCollapsed] = useState<ReadonlySet<string>>(new Set());
  const nodes = useMemo(() => {
    const words = filter.toLowerCase().split(" ");
    const fits = ({ path }: FileChange) => words.every((word) => path.toLowerCase().includes(word));
    return fileTreeOf(files.filter(fits), filter ? new Set() : collapsed);
  }, [files, filter, collapsed]);
  const paths = nodes.flatMap(({ file }) => file?.path ?? []);
  const current = picked ?? (filter ? paths[0] : props.current);
  const finish = (path?: string) => (setFilter(""), setPicked(undefined), choose(path));

  const onKeyDown = (event: KeyboardEvent) => {
    const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    if (step) setPicked(paths[paths.indexOf(current ?? "") + step] ?? current);
    else if (event.key === "Enter") finish(current);
    else if (event.key === "Escape") finish();
    else return;
    event.preventDefault();
  };
  const press = ({ path, file }: FileTreeNode) => {
    if (file) return finish(path);
    const next = new Set(collapsed);
    setCollapsed(next.delete(path) ? next : next.add(path));
  };
  const reveal = nodes.findIndex(({ path }) => path === current);
  return (
    <div class="file-tree">
      <input
        ref={props.filterRef}
        class="input"
        aria-label="Filter files"
        placeholder="Filter files"
        spellcheck={false}
        value={filter}
        onInput={(event) => (setFilter(event.currentTarget.value), setPicked(undefined))}
        onKeyDown={onKeyDown}
      />
      <VirtualList
        role="group"
        aria-label="Changed files"
        items={nodes}
        rowHeight={isPhone.value ? 38 : 24}
        rowKey={({ path }) => path}
        reveal={reveal < 0 ? undefined : reveal}
      >
        {(node) => {
          const { path, file } = node;
          const Chevron = collapsed.has(path) ? ChevronRight : ChevronDown;
          const [letter, tone] = file ? STATUS_MARKS[file.status] : [];
          return (
            <button
              type="button"
              class={`list-row row ${!file || viewed?.has(path) ? "muted" : ""}`}
              style={{ paddingLeft: `${8 + node.depth * 12}px` }}
              title={path}
              aria-current={path === current}
              aria-expanded={file ? undefined : !collapsed.has(path)}
              tabIndex={path === current ? 0 : -1}
              onClick={() => press(node)}
            >
              {file ? <b class={`file-status tone-${tone}`}>{letter}</b> : <Chevron size={13} />}
              <span class="grow truncate">{node.name}</span>
              {viewed?.has(path) && <Check size={13} role="img" aria-label="Viewed" />}
            </button>
          );
        }}
      </VirtualList>
    </div>
  );
}
