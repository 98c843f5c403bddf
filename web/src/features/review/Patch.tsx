/** One file's changed lines. A line's number is the button that comments on it. */
import { MessageSquare } from "lucide-preact";
import { Fragment } from "preact";
import { callForData, collection, reachable } from "../../link";
import type { Comparison, FileChange } from "../../protocol/generated";
import { messageOf, useAsync } from "../../ui";
import { askComment } from "./comments";
import { parsePatch, type PatchLine } from "./patchLines";

const SIGNS = { added: "+", removed: "−", same: " " };

export interface PatchSource {
  location: string;
  comparison: Comparison;
  /** The terminal whose agent receives comments. If null, lines cannot be commented on. */
  terminal: string | null;
}

export function Patch(props: { source: PatchSource; file: FileChange; context: number }) {
  const { source, file, context } = props;
  const { location, comparison, terminal } = source;
  const { value: lines, error } = useAsync(async () => {
    const wanted = { location, comparison, key: file.key, context };
    return parsePatch(new TextDecoder().decode((await callForData("changes.patch", wanted)).data));
  }, [file.key, context, reachable(location)]);
  if (!lines) return <p class="diff-note muted">{error ? messageOf(error) : "Loading…"}</p>;

  const drafts = (terminal && collection("comments").value.get(terminal)) || [];
  const own = drafts.filter(({ path }) => path === file.path);
  return (
    <div class="diff-lines mono">
      {lines.map((line, index) => {
        if (line.kind === "hunk" || line.kind === "note") {
          return <div class="diff-note truncate muted">{line.text}</div>;
        }
        const at = { path: file.path, line: line.number, removed: line.kind === "removed" };
        const draft = own.find((one) => one.line === at.line && one.removed === at.removed);
        const edit = () =>
          void askComment(terminal!, { ...at, quote: line.text, text: draft?.text ?? "" });
        return (
          <Fragment key={index}>
            <div class="diff-line" data-kind={line.kind}>
              <button
                type="button"
                class="diff-number"
                aria-label={`Comment on ${at.removed ? "removed line" : "line"} ${line.number}`}
                data-stop={terminal ? "" : undefined}
                disabled={!terminal}
                tabIndex={-1}
                onClick={edit}
              >
                {line.number}
              </button>
              <span class="diff-sign">{SIGNS[line.kind]}</span>
              <LineText line={line} />
            </div>
            {draft && (
              <button type="button" class="diff-comment row" data-stop onClick={edit}>
                <MessageSquare size={13} />
                {draft.text}
              </button>
            )}
          </Fragment>
        );
      })}
    </div>
  );
}

function LineText({ line }: { line: PatchLine }) {
  const marked = line.words?.map(({ text, changed }) => (changed ? <mark>{text}</mark> : text));
  return <span class="diff-text">{marked ?? line.text}</span>;
}
