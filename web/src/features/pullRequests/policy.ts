/** What to say about a pull request, and what to send of its feedback. Pure. */
import type { Feedback, PullRequestState } from "../../protocol/generated";

export const METHOD_LABELS = {
  squash: "Squash and merge",
  merge: "Create a merge commit",
  rebase: "Rebase and merge",
};

export const isOpen = ({ state }: PullRequestState) => state === "open" || state === "draft";

/** Such as "1 failing check and 2 open comments", or null if there is neither. */
export function describeFeedback({ failing, comments }: PullRequestState): string | null {
  const counted = (count: number, noun: string) =>
    count && `${count} ${noun}${count === 1 ? "" : "s"}`;
  const parts = [
    counted(failing.length, "failing check"),
    counted(comments.length, "open comment"),
  ];
  return parts.filter(Boolean).join(" and ") || null;
}

/** The text that the dialog shows of these items, which is all that the agent gets. */
export function promptOf({ intro, items }: Feedback, ids: readonly string[]): string {
  return [intro, ...items.filter(({ id }) => ids.includes(id)).map(({ text }) => text)].join(
    "\n\n",
  );
}
