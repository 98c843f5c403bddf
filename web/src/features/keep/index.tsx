/** Keep: landing the work of a worktree. */
import { GitMerge } from "lucide-preact";
import { activeTerminal, currentPlace } from "../../workspace/navigation";
import { registerAction, registerMenu } from "../../workspace/registry";
import { askKeep } from "./KeepDialog";

// What other features may use.
export { askKeep };
export { PullRequestFields } from "./PullRequestFields";

export function installKeep(): void {
  registerAction({
    id: "worktree.keep",
    title: "Keep this worktree's work…",
    icon: GitMerge,
    keywords: "commit merge pull request",
    when: () => !!activeTerminal.value?.git && !!currentPlace.value,
    run: () => askKeep(currentPlace.value!),
  });
  registerMenu("worktree", (place) => [
    !!place.branch && { label: "Keep its work…", icon: GitMerge, run: () => askKeep(place) },
  ]);
}
