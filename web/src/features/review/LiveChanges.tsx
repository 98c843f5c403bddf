/** The right panel's Changes tab: the live review of a terminal's worktree. */
import { FileDiff } from "lucide-preact";
import type { Terminal } from "../../protocol/generated";
import { Empty } from "../../ui";
import { agentIn, hasAgent } from "./agents";
import { ReviewPane } from "./ReviewPane";

export function LiveChanges({ terminal }: { terminal: Terminal }) {
  const { id, location, git } = terminal;
  if (!git) {
    return (
      <Empty icon={FileDiff} title="Not in a git repository">
        Changes show here while this terminal is in one.
      </Empty>
    );
  }
  const place = { location, repo: git.repo, worktree: git.worktree, branch: git.branch };
  const agent = hasAgent(terminal) ? id : agentIn(place);
  return <ReviewPane key={git.worktree} place={place} run={null} agent={agent} />;
}
