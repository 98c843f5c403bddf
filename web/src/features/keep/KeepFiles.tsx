/** The files of a review in the Keep dialog. Each opens into its hunks, and both can be unticked. */
import { ChevronDown, ChevronRight } from "lucide-preact";
import { useState } from "preact/hooks";
import { callForData } from "../../link";
import type { Changes, Comparison, FileChange } from "../../protocol/generated";
import { arrowsMoveAmong, Checkbox, IconButton, messageOf, plural, useAsync } from "../../ui";
import { afterTick, hunksOf, leftOutOf, type LeftOutFiles } from "./policy";

/** A longer hunk is cut here. The review page is the place to read it. */
const MAX_HUNK_ROWS = 200;
/** In a list without ticks, this many files start open. */
const OPEN_FILES = 5;

interface ListProps {
  label: string;
  location: string;
  changes: Changes;
  /** Without this, the list has no ticks. */
  choice?: { value: LeftOutFiles; onValue: (leftOut: LeftOutFiles) => void };
}

export function KeepFiles({ label, location, changes, choice }: ListProps) {
  const unlisted = changes.count - changes.files.length;
  const leaveOut = (file: FileChange) => (hunks: string[] | undefined) => {
    const next = new Map(choice?.value);
    if (hunks) next.set(file.path, { key: file.key, hunks });
    else next.delete(file.path);
    choice?.onValue(next);
  };
  return (
    <div class="keep-files" role="group" aria-label={label} onKeyDown={arrowsMoveAmong("input")}>
      {changes.files.map((file, index) => (
        <KeepFile
          key={file.path}
          location={location}
          comparison={changes.comparison}
          file={file}
          startsOpen={!choice && index < OPEN_FILES}
          left={choice && leftOutOf(file, choice.value)}
          // The files of a submodule are kept with it.
          leaveOut={choice && !file.submodule ? leaveOut(file) : undefined}
        />
      ))}
      {unlisted > 0 && <p class="keep-note muted">and {plural(unlisted, "more file")}</p>}
    </div>
  );
}

interface FileProps {
  location: string;
  comparison: Comparison;
  file: FileChange;
  left: string[] | undefined;
  leaveOut: ((hunks: string[] | undefined) => void) | undefined;
}

function KeepFile({ startsOpen, ...props }: FileProps & { startsOpen: boolean }) {
  const { file, left, leaveOut } = props;
  const [open, setOpen] = useState(startsOpen);
  const name = file.old_path ? `${file.old_path} → ${file.path}` : file.path;
  const whole = left?.length === 0;
  const status = file.status === "modified" ? "" : file.status;
  const note = whole ? "left out" : left ? `${plural(left.length, "hunk")} left out` : status;
  const onKeyDown = (event: KeyboardEvent) => {
    if (event.key === "ArrowRight" || event.key === "ArrowLeft") {
      setOpen(event.key === "ArrowRight");
    }
  };
  return (
    <div>
      <div class="keep-file row" data-file={file.path} data-out={whole} onKeyDown={onKeyDown}>
        {leaveOut ? (
          <Checkbox
            label={name}
            value={!whole}
            onValue={(keep) => leaveOut(keep ? undefined : [])}
          />
        ) : (
          <span class="keep-name">{name}</span>
        )}
        <span class={left ? "tone-warn" : "muted"}>{note}</span>
        {!file.notice && (
          <>
            <span class="mono tone-ok">+{file.insertions}</span>
            <span class="mono tone-danger">−{file.deletions}</span>
            <IconButton
              icon={open ? ChevronDown : ChevronRight}
              label={`Hunks of ${file.path}`}
              pressed={open}
              onClick={() => setOpen(!open)}
            />
          </>
        )}
      </div>
      {open && !file.notice && <KeepHunks key={file.key} {...props} />}
    </div>
  );
}

function KeepHunks({ location, comparison, file, left, leaveOut }: FileProps) {
  const { value: hunks, error } = useAsync(async () => {
    const { data } = await callForData("changes.patch", { location, comparison, key: file.key });
    return hunksOf(new TextDecoder().decode(data));
  }, []);
  if (!hunks) return <p class="keep-note muted">{error ? messageOf(error) : "Loading…"}</p>;
  const headers = hunks.map(({ header }) => header);
  return hunks.map(({ header, rows }) => {
    const out = !!left && (!left.length || left.includes(header));
    const tick = (keep: boolean) => leaveOut?.(afterTick(left, headers, header, keep));
    return (
      <div key={header} class="keep-hunk mono" data-out={out}>
        {leaveOut ? (
          <Checkbox label={header} value={!out} onValue={tick} />
        ) : (
          <span class="muted">{header}</span>
        )}
        {rows.slice(0, MAX_HUNK_ROWS).map((row, index) => (
          <div key={index} class="keep-row" data-sign={row[0]}>
            {row}
          </div>
        ))}
        {rows.length > MAX_HUNK_ROWS && (
          <span class="muted">and {plural(rows.length - MAX_HUNK_ROWS, "more line")}</span>
        )}
      </div>
    );
  });
}
