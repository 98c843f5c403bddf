/** What changed in a worktree after the user saw it. Keep waits until they accept it. */
import { call } from "../../link";
import type { WorktreeReview } from "../../protocol/generated";
import { Banner, Button, useAsync } from "../../ui";
import { KeepFiles } from "./KeepFiles";
import type { ReviewAddress } from "./useShownReview";

interface Props {
  address: ReviewAddress;
  since: string | undefined;
  newer: WorktreeReview;
  accept: (newer: WorktreeReview) => void;
}

export function Difference({ address, since, newer, accept }: Props) {
  const sameFiles = since === newer.tree;
  const { value, loading } = useAsync(
    async () => (sameFiles ? undefined : call("review.show", { ...address, since })),
    [since, newer],
  );
  // If the earlier tree is no longer known, the whole review takes the place of the difference.
  const changes = (value ?? newer).changes;
  const onAccept = (event: Event) => {
    // This button goes away, and the keyboard must stay in the form.
    (event.currentTarget as Element).closest("form")?.querySelector("textarea")?.focus();
    accept(newer);
  };
  const button = (
    <Button
      disabled={loading || changes.comparison.after !== newer.tree}
      key={newer.tree}
      onClick={onAccept}
    >
      Continue with this version
    </Button>
  );
  return (
    <>
      <Banner actions={button}>
        {sameFiles
          ? "The branch was compared with another commit when you looked."
          : "The worktree has changed since you looked."}
      </Banner>
      {(value || !loading) && (
        <KeepFiles label="Changes since you looked" location={address.location} changes={changes} />
      )}
    </>
  );
}
