/** Projects and worktrees: in the sidebar, its menus and the palette. */
import {
  ArchiveRestore,
  FolderGit2,
  FolderOpen,
  FolderX,
  GitBranch,
  GitBranchPlus,
  Trash2,
} from "lucide-preact";
import { call, collection } from "../../link";
import { baseName, type MenuEntry } from "../../ui";
import { actionEntry } from "../../widgets/ActionButton";
import { placeName, type Place } from "../../workspace/grouping";
import { newTerminal } from "../../workspace/lifecycle";
import { currentPlace } from "../../workspace/navigation";
import {
  registerAction,
  registerMenu,
  registerPaletteSource,
  registerPlaces,
} from "../../workspace/registry";
import { askNewWorktree, askOpenProject } from "./addDialogs";
import { askRemoveWorktree } from "./removeDialog";
import { askRestoreWorktree } from "./savedDialog";
import { installUpdating } from "./updating";

// What other features may use.
export { chooseProject } from "./addDialogs";
export { BaseField, FolderField, SuggestionField } from "./fields";
export { RemovalLosses } from "./removeDialog";
export { withScriptTrust, withTrust } from "./trust";
export { showWarnings } from "./updating";

function places(): Place[] {
  return [...collection("projects").value.values()].flatMap(({ location, repo, worktrees }) =>
    worktrees.length
      ? worktrees
          .filter(({ bare }) => !bare)
          .map(({ path, branch }) => ({ location, repo, worktree: path, branch }))
      : { location, repo, worktree: repo },
  );
}

const isLinked = (place: Place | null) => !!place && place.worktree !== place.repo;
const newWorktreeEntry = (place: Place): MenuEntry => ({
  label: "New worktree…",
  icon: GitBranchPlus,
  run: () => askNewWorktree(place),
});

export function installProjects(): void {
  registerPlaces(places);

  registerActions();
  installUpdating();
  registerMenus();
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
}

function registerActions(): void {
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
    id: "worktree.restore",
    title: "Restore a removed worktree…",
    icon: ArchiveRestore,
    keywords: "saved undo",
    when: () => !!currentPlace.value,
    run: () => askRestoreWorktree(currentPlace.value!),
  });
  registerAction({
    id: "worktree.remove",
    title: "Remove this worktree…",
    icon: Trash2,
    keywords: "delete",
    when: () => isLinked(currentPlace.value),
    run: () => askRemoveWorktree(currentPlace.value!),
  });
}

function registerMenus(): void {
  registerMenu("new", () => ["worktree.new", "project.open"].map(actionEntry));
  registerMenu("host", ({ location }) => [
    { label: "Open a project…", icon: FolderOpen, run: () => askOpenProject(location) },
  ]);
  registerMenu("project", ({ location, repo }) => {
    const where = { location, path: repo };
    return [
      newWorktreeEntry({ location, repo, worktree: repo }),
      {
        label: "Restore a removed worktree…",
        icon: ArchiveRestore,
        run: () => askRestoreWorktree({ location, repo }),
      },
      collection("projects").value.has(`${location}:${repo}`)
        ? { label: "Close project", icon: FolderX, run: () => call("project.close", where) }
        : {
            label: "Keep in the sidebar",
            icon: FolderGit2,
            run: () => call("project.open", where),
          },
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
}
