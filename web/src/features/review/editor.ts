/** Opens a file at a line in the editor that the settings name. */
import { call, terminal } from "../../link";
import type { Place } from "../../workspace/grouping";
import { newTerminal } from "../../workspace/lifecycle";
import { activeId, currentPage, openTerminal, phoneTab } from "../../workspace/navigation";
import { waitUntil } from "../../workspace/signals";

export async function openInEditor(place: Place, file: string, line: number): Promise<void> {
  const { location, worktree } = place;
  const { url, argv } = await call("editor.launch", { location, worktree, file, line });
  if (url) return window.location.assign(url);

  const [page, tab, active] = [currentPage.peek(), phoneTab.peek(), activeId.peek()];
  const id = await newTerminal({ location, cwd: worktree, argv, lifetime: "ephemeral" });
  const editor = terminal(id);
  // A terminal is listed a moment before it runs, so only an exit code or a close is its end.
  await waitUntil(() => editor.value?.exit_code !== null);
  // After a failure the terminal stays, to show the editor's message.
  if (editor.peek()?.exit_code !== 0) return;
  if (activeId.peek() === id && !currentPage.peek()) {
    if (active) openTerminal(active, { focus: !page });
    [currentPage.value, phoneTab.value] = [page, tab];
  }
  await call("terminal.close", { terminal: id });
}
