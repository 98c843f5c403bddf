/** Projects and worktrees: in the sidebar, its menus and the palette. */
import { FolderGit2, FolderOpen, FolderX, GitBranch, GitBranchPlus, Trash2 } from "lucide-preact";
import {
  actionEntry,
  currentPlace,
  newTerminal,
  placeName,
  registerAction,
  registerMenu,
  registerPaletteSource,
  registerPlaces,
  registerSlot,
  runAction,
  type Place,
} from "../../app";
import { call, collection } from "../../link";
import { baseName, Button, type MenuEntry } from "../../ui";
import { askNewWorktree, askOpenProject } from "./adding";
import { askRemoveWorktree } from "./removing";

function places(): Place[] {
  return [...collection("projects").value.values()].flatMap(({ location, repo, worktrees }) =>
    worktrees.length
      ? worktrees.map(({ path, branch }) => ({ location, repo, worktree: path, branch }))
      : { location, repo, worktree: repo },
  );
}

const isLinked = (place: Place | null) => !!place && place.worktree !== place.repo;
const newWorktreeEntry = (place: Place): MenuEntry => ({
  label: "New worktree…",
  icon: GitBranchPlus,
  run: () => askNewWorktree(place),
});

registerPlaces(places);

registerAction({
  id: "project.open",
  title: "Open a project…",
  icon: FolderOpen,
  shortcut: "Leader O",
  keywords: "repository repo folder",
  run: () => askOpenProject(),
});
registerAction({
  id: "worktree.new",
  title: "New worktree…",
  icon: GitBranchPlus,
  shortcut: "Leader W",
  keywords: "branch",
  when: () => !!currentPlace.value,
  run: () => askNewWorktree(currentPlace.value!),
});
registerAction({
  id: "worktree.remove",
  title: "Remove this worktree…",
  icon: Trash2,
  keywords: "delete",
  when: () => isLinked(currentPlace.value),
  run: () => askRemoveWorktree(currentPlace.value!),
});

registerPaletteSource({
  id: "worktrees",
  title: "New terminal in",
  order: 150,
  items: (query) =>
    (query ? places() : []).map((place) => ({
      id: `${place.location}:${place.worktree}`,
      title: placeName(place),
      detail: baseName(place.repo),
      icon: GitBranch,
      run: () => newTerminal({ location: place.location, cwd: place.worktree }),
    })),
});

registerMenu("new", () => ["worktree.new", "project.open"].map(actionEntry));
registerMenu("host", ({ location }) => [
  { label: "Open a project…", icon: FolderOpen, run: () => askOpenProject(location) },
]);
registerMenu("project", ({ location, repo }) => {
  const where = { location, path: repo };
  return [
    newWorktreeEntry({ location, repo, worktree: repo }),
    collection("projects").value.has(`${location}:${repo}`)
      ? { label: "Close project", icon: FolderX, run: () => call("project.close", where) }
      : { label: "Keep in the sidebar", icon: FolderGit2, run: () => call("project.open", where) },
  ];
});
registerMenu("worktree", (place) => [
  newWorktreeEntry(place),
  isLinked(place) && {
    label: "Remove worktree…",
    icon: Trash2,
    danger: true,
    run: () => askRemoveWorktree(place),
  },
]);

registerSlot("welcome", {
  id: "project",
  component: () => (
    <Button icon={FolderOpen} onClick={() => runAction("project.open")}>
      Open a project
    </Button>
  ),
});
