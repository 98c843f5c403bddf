/** The unsent comments of one review, as annotations that follow their lines. */
import { useMemo } from "preact/hooks";
import { call, collection, reachable } from "../../link";
import type { Changes, FileChange, LineComment } from "../../protocol/generated";
import { useAsync } from "../../ui";
import type { Place } from "../../workspace/grouping";
import { numberOf, sideOf, type DiffAnnotation, type PatchLine } from "../diff";
import { CommentCard, type HeldComment } from "./commentViews";

/** This many lines on each side are stored with a comment, to find its line again. */
const NEIGHBOUR_LINES = 3;
const MAX_ANCHOR_CHARS = 1000;

const identity = ({ holder, comment }: HeldComment) =>
  comment.id || [holder, comment.path, comment.line, comment.removed].join();

export function newComment(
  { location, worktree }: Place,
  { path }: FileChange,
  line: PatchLine,
  lines: readonly PatchLine[],
): LineComment {
  const removed = line.kind === "removed";
  const texts = sideOf(lines, removed ? "before" : "after").map(({ text }) =>
    text.slice(0, MAX_ANCHOR_CHARS),
  );
  const at = numberOf(line) - 1;
  return {
    id: crypto.getRandomValues(new Uint32Array(2)).join("-"),
    path,
    line: at + 1,
    removed,
    quote: texts[at]!,
    above: texts.slice(Math.max(0, at - NEIGHBOUR_LINES), at),
    below: texts.slice(at + 1, at + 1 + NEIGHBOUR_LINES),
    text: "",
    location,
    worktree,
    ephemeral: false,
  };
}

/** The comments for `agent`, and those on this worktree that no open terminal has. */
function commentsOn({ location, worktree }: Place, agent: string | null): HeldComment[] {
  const open = collection("authored").value;
  return [...collection("comments").value].flatMap(([holder, comments]) =>
    comments
      .filter((comment) => {
        const here = comment.location === location && comment.worktree === worktree;
        return holder === agent || (here && !open.has(holder));
      })
      .map((comment) => ({ holder, comment })),
  );
}

export function useComments(
  place: Place,
  agent: string | null,
  changes: Changes | undefined,
  edit: (held: HeldComment) => void,
) {
  const { location } = place;
  const held = commentsOn(place, agent);
  const ids = held.map(identity);
  // A comment is on a file under the name that it had then, which a rename may have changed.
  const fileOf = ({ path }: LineComment) =>
    changes?.files.find((file) => file.path === path) ??
    changes?.files.find((file) => file.old_path === path);

  const { value: lines } = useAsync(async () => {
    if (!changes || !held.length) return null;
    const comments = held.map(({ comment }) => {
      const file = fileOf(comment);
      return {
        ...comment,
        path: (comment.removed && file?.old_path) || file?.path || comment.path,
      };
    });
    const { comparison } = changes;
    const wanted = { location, path: comparison.repo, comments, comparison };
    const found = await call("reading.locate_comments", wanted);
    return new Map(ids.map((id, index) => [id, found[index] ?? null]));
  }, [ids.join(), changes?.comparison.before, changes?.comparison.after, reachable(location)]);

  const annotations = useMemo(
    () =>
      held.map((one): DiffAnnotation => {
        const { comment } = one;
        const id = identity(one);
        const line = lines?.has(id) ? lines.get(id)! : comment.line;
        const open = () => edit(one);
        return {
          id,
          path: fileOf(comment)?.path ?? comment.path,
          line,
          removed: comment.removed,
          open,
          draw: (atLine) => <CommentCard held={one} line={line} quoted={!atLine} edit={open} />,
        };
      }),
    [JSON.stringify(held), lines, changes],
  );
  return { held, annotations };
}
