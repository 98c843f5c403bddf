/** The changed files of a comparison, each with its patch. */
import { ChevronDown, ChevronRight, UnfoldVertical } from "lucide-preact";
import { useEffect, useRef, useState } from "preact/hooks";
import type { Changes, FileChange } from "../../protocol/generated";
import { arrowsMoveAmong, Badge, IconButton, plural } from "../../ui";
import { Patch, type PatchSource } from "./Patch";
import "./review.css";

/** A longer patch, such as a lock file's, starts folded. */
const MAX_UNFOLDED_LINES = 600;
const CONTEXTS = { near: 3, wide: 100 };
const LINE_PIXELS = 19;
const NO_PATCH_REASONS = {
  binary: "A binary file.",
  huge: "Too large to show. See review.max_file_bytes in the settings.",
  submodule: "A submodule moved to another commit.",
  type: "It changed between a file and a link.",
  same: "No line changed.",
};
const STATUS_TONES = { added: "ok", deleted: "danger", renamed: "accent" } as const;

export function LineCounts({ insertions, deletions }: { insertions: number; deletions: number }) {
  return (
    <span class="diff-counts mono">
      <span class="tone-ok">+{insertions}</span> <span class="tone-danger">−{deletions}</span>
    </span>
  );
}

export function ChangeList(props: Omit<PatchSource, "comparison"> & { changes: Changes }) {
  const { changes, location, terminal } = props;
  const source = { location, terminal, comparison: changes.comparison };
  const unlisted = changes.count - changes.files.length;
  return (
    <div class="change-list" onKeyDown={arrowsMoveAmong("[data-stop]")}>
      {changes.files.map((file) => (
        <ChangedFile key={file.path} source={source} file={file} />
      ))}
      {unlisted > 0 && <p class="diff-note muted">and {plural(unlisted, "more file")}</p>}
    </div>
  );
}

function ChangedFile({ source, file }: { source: PatchSource; file: FileChange }) {
  const ref = useRef<HTMLDivElement>(null);
  const size = file.insertions + file.deletions;
  const [unfolded, setUnfolded] = useState<boolean | null>(null);
  const [wide, setWide] = useState(false);
  const [seen, setSeen] = useState(false);
  const open = unfolded ?? size <= MAX_UNFOLDED_LINES;
  useEffect(() => {
    const watcher = new IntersectionObserver((entries) => {
      if (entries.some(({ isIntersecting }) => isIntersecting)) setSeen(true);
    });
    watcher.observe(ref.current!);
    return () => watcher.disconnect();
  }, []);

  const Chevron = open ? ChevronDown : ChevronRight;
  const body = file.notice ? (
    <p class="diff-note muted">{NO_PATCH_REASONS[file.notice]}</p>
  ) : (
    <div style={{ minHeight: `${size * LINE_PIXELS}px` }}>
      {seen && <Patch source={source} file={file} context={CONTEXTS[wide ? "wide" : "near"]} />}
    </div>
  );
  return (
    <div ref={ref} class="diff-file" data-file={file.path}>
      <div class="diff-header row">
        <button
          type="button"
          class="link-button grow row"
          aria-expanded={open}
          title={file.path}
          data-stop
          onClick={() => setUnfolded(!open)}
        >
          <Chevron size={14} />
          <span class="truncate">
            {file.old_path && `${file.old_path} → `}
            {file.path}
          </span>
        </button>
        {file.status !== "modified" && (
          <Badge tone={STATUS_TONES[file.status]}>{file.status}</Badge>
        )}
        {!file.notice && <LineCounts {...file} />}
        {open && !file.notice && ["modified", "renamed"].includes(file.status) && (
          <IconButton
            icon={UnfoldVertical}
            label="More lines around the changes"
            pressed={wide}
            onClick={() => setWide(!wide)}
          />
        )}
      </div>
      {open && body}
    </div>
  );
}
