/** Finds the agent whose work a review shows, when there is no run to name it. */
import { terminals } from "../../link";
import type { Terminal } from "../../protocol/generated";
import type { Place } from "../../workspace/grouping";

/** True also if the agent is asleep or has ended, since its turns can still be read. */
export const hasAgent = ({ agent, last_agent_command }: Terminal) =>
  !!(agent || last_agent_command);

/** The terminal of the worktree's newest agent. A running one comes first. */
export function agentIn({ location, worktree }: Place): string | null {
  const here = terminals.value.filter(
    (each) => each.location === location && each.git?.worktree === worktree && hasAgent(each),
  );
  return (
    (here.findLast(({ agent }) => agent && agent.state !== "exited") ?? here.at(-1))?.id ?? null
  );
}
