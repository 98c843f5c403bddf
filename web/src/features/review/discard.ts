/** Discards a file or a hunk of the review that is on screen, and offers to put it back. */
import { call } from "../../link";
import type { FileChange, WorktreeReview } from "../../protocol/generated";
import { toast } from "../../ui";

interface ReviewAddress {
  location: string;
  path: string;
  run?: string;
}

export async function discard(
  where: ReviewAddress,
  { tree, changes }: WorktreeReview,
  { path }: FileChange,
  hunk?: string,
): Promise<void> {
  const parts = [{ path, hunks: hunk ? [hunk] : [] }];
  const expected = { expect: tree, expect_base: changes.comparison.before };
  const { id } = await call("review.discard", { ...where, ...expected, parts });
  toast(hunk ? `Discarded a hunk of ${path}` : `Discarded ${path}`, {
    action: { label: "Undo", run: () => undoDiscard(where, id) },
  });
}

/** Without `id`, this puts back the worktree's latest discard. */
export async function undoDiscard({ location, path }: ReviewAddress, id?: string): Promise<void> {
  const { files } = await call("review.undo_discard", { location, path, id });
  toast(`Put back the changes to ${files.join(", ")}`, { tone: "ok" });
}
