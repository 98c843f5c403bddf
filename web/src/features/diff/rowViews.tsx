/** Draws the rows of a diff: a file's header, the start of a hunk, and a line. */
import { ChevronDown, ChevronRight, SquarePen, Undo2, UnfoldVertical } from "lucide-preact";
import { useMemo } from "preact/hooks";
import type { FileChange } from "../../protocol/generated";
import { Badge, baseName, IconButton, plural, useClickGuard } from "../../ui";
import type { LoadedPatch } from "./patches";
import { numberOf, piecesOf, type PatchHunk, type PatchLine } from "./patchLines";

const SIGNS = { added: "+", removed: "−", same: " " };
const STATUS_TONES = { added: "ok", deleted: "danger", renamed: "accent" } as const;
/** A longer line is cut. The browser would take seconds to lay out a minified file's one line. */
const MAX_DRAWN_CHARS = 5000;

export function LineCounts({ insertions, deletions }: { insertions: number; deletions: number }) {
  return (
    <span class="diff-counts mono">
      <span class="tone-ok">+{insertions}</span> <span class="tone-danger">−{deletions}</span>
    </span>
  );
}

/** A control is left out if its function is. */
export function FileHeader(props: {
  file: FileChange;
  folded: boolean;
  generated: boolean;
  viewed: boolean;
  fold: () => void;
  mark?: () => void;
  edit?: () => void;
  discard?: () => void;
}) {
  const { file, folded, mark, edit, discard } = props;
  const Chevron = folded ? ChevronRight : ChevronDown;
  const name = baseName(file.path);
  return (
    <div class="diff-header row" data-file={file.path}>
      <button
        type="button"
        class="link-button diff-path grow row"
        aria-expanded={!folded}
        title={file.old_path ? `${file.old_path} → ${file.path}` : file.path}
        tabIndex={-1}
        onClick={props.fold}
      >
        <Chevron size={14} />
        <span class="truncate muted">
          {file.old_path && `${file.old_path} → `}
          {file.path.slice(0, -name.length)}
        </span>
        <span class="truncate">{name}</span>
      </button>
      {props.generated ? (
        <Badge>generated</Badge>
      ) : (
        file.status !== "modified" && <Badge tone={STATUS_TONES[file.status]}>{file.status}</Badge>
      )}
      {!file.notice && <LineCounts {...file} />}
      <span class="diff-file-actions">
        {edit && (
          <IconButton
            icon={SquarePen}
            label="Open in editor"
            hint="E"
            tabIndex={-1}
            onClick={edit}
          />
        )}
        {discard && (
          <IconButton
            key={file.key}
            guarded
            icon={Undo2}
            label={`Discard ${file.path}`}
            hint="Shift+X"
            tabIndex={-1}
            onClick={discard}
          />
        )}
      </span>
      {mark && (
        <label class="checkbox diff-viewed" title="Viewed (V)">
          <input
            type="checkbox"
            aria-label={`Viewed ${file.path}`}
            checked={props.viewed}
            tabIndex={-1}
            onChange={mark}
          />
          <span class="muted">Viewed</span>
        </label>
      )}
    </div>
  );
}

export function HunkStart(props: {
  hunk: PatchHunk | null;
  hidden: number;
  expand: () => void;
  discard?: () => void;
}) {
  const { hunk, hidden, discard } = props;
  const guarded = useClickGuard<HTMLButtonElement>(!!discard);
  return (
    <div class="diff-gap row muted">
      {hidden > 0 && (
        <button
          type="button"
          class="diff-gap-button row"
          aria-label={`Show ${plural(hidden, "line")} that did not change`}
          tabIndex={-1}
          onClick={props.expand}
        >
          <UnfoldVertical size={13} />
          {plural(hidden, "line")}
        </button>
      )}
      <span class="grow truncate mono">{hunk && (hunk.heading || hunk.header)}</span>
      {hunk && discard && (
        <button
          ref={guarded}
          type="button"
          class="diff-gap-button diff-discard row"
          title="Discard this hunk (Shift+X)"
          tabIndex={-1}
          onClick={discard}
        >
          <Undo2 size={13} />
          Discard hunk
        </button>
      )}
    </div>
  );
}

/** `old` is set on the left of the split view, where an unchanged line has its old number. */
export function LineView(props: {
  line: PatchLine;
  patch: LoadedPatch;
  old: boolean;
  comment?: () => void;
}) {
  const { line, patch, old, comment } = props;
  const removed = line.kind === "removed";
  const colors = removed ? patch.before?.[line.before - 1] : patch.after?.[line.after - 1];
  const text = useMemo(() => {
    const cut = line.text.length - MAX_DRAWN_CHARS;
    const shown = cut > 0 ? { ...line, text: line.text.slice(0, MAX_DRAWN_CHARS) } : line;
    return (
      <span class="diff-text">
        {piecesOf(shown, colors).map(({ text, scope, changed }) => {
          const Piece = changed ? "mark" : "span";
          return scope || changed ? <Piece data-scope={scope}>{text}</Piece> : text;
        })}
        {cut > 0 && <i class="diff-remark muted">and {plural(cut, "more character")}</i>}
        {line.endsWithoutNewline && <i class="diff-remark muted">no newline at the end</i>}
      </span>
    );
  }, [line, colors]);
  return (
    <>
      <span
        class="diff-number"
        title={comment && "Comment on this line (Enter)"}
        data-comments={comment && ""}
        onClick={comment}
      >
        {old ? line.before : numberOf(line)}
      </span>
      <span class="diff-sign">{SIGNS[line.kind]}</span>
      {text}
    </>
  );
}
