/** The review that the Keep dialog shows. It stays as it is until the user accepts a newer one. */
import { useRef, useState } from "preact/hooks";
import { useStream } from "../../link";
import type { WorktreeReview } from "../../protocol/generated";

export interface ReviewAddress {
  location: string;
  path: string;
  run?: string;
  into?: string;
}

/** `seenTree` is the tree that the user was reading before the dialog opened. */
export function useShownReview(address: ReviewAddress, seenTree: string | undefined) {
  const live = useStream(address.location, "review.watch", address);
  const shown = useRef<{ review: WorktreeReview; into: string | undefined } | null>(null);
  const [acceptedTree, setAcceptedTree] = useState(seenTree);
  const firstTree = useRef<string | undefined>(undefined);
  firstTree.current ??= live.value?.tree;
  // Choosing another target is the user's own change, so its review needs no accepting.
  if (live.value && (!shown.current || shown.current.into !== address.into)) {
    shown.current = { review: live.value, into: address.into };
  }
  const [, redraw] = useState<WorktreeReview>();
  const review = shown.current?.review;
  const tree = acceptedTree ?? firstTree.current;
  const baseOf = (each?: WorktreeReview) => each?.changes.comparison.before;
  const isCurrent = live.value?.tree === tree && baseOf(live.value) === baseOf(review);
  if (live.value && isCurrent) shown.current = { review: live.value, into: address.into };
  return {
    review: shown.current?.review,
    /** The last tree that the user saw. */
    tree,
    /** The present review, if it is not the one that the user saw. */
    newer: isCurrent ? undefined : live.value,
    /** False while the review of another target is loading. */
    ready: !!live.value,
    error: live.error,
    retry: live.retry,
    accept: (newer: WorktreeReview) => {
      shown.current = { review: newer, into: address.into };
      setAcceptedTree(newer.tree);
      redraw(newer);
    },
  };
}
