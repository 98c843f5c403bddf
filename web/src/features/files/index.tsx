/** A terminal's files: the viewer, paths in its output, and files that are dropped on it. */
import { FolderTree } from "lucide-preact";
import { call, callWithData, settings } from "../../link";
import type { Terminal } from "../../protocol/generated";
import { onFiles, onPathClick, viewActions, type PathClick } from "../../terminal";
import { attempt, byteSize, toast } from "../../ui";
import { activeTerminal } from "../../workspace/navigation";
import { openRightPanel, toggleRightPanel } from "../../workspace/panels";
import { registerAction, registerRightPanelTab } from "../../workspace/registry";
import { Files } from "./Files";
import { highlightedLine } from "./viewers";

const SLOW_UPLOAD_BYTES = 5e6;

async function upload({ id }: Terminal, files: File[]): Promise<void> {
  const limit = settings.value.files.upload_megabytes * 1e6;
  for (const file of files) {
    const about = `${file.name} (${byteSize(file.size)})`;
    if (file.size > limit) throw new Error(`${about} is over the files.upload_megabytes setting.`);
    if (file.size > SLOW_UPLOAD_BYTES) toast(`Saving ${about}…`);
    const data = new Uint8Array(await file.arrayBuffer());
    const { quoted } = await callWithData("files.upload", { terminal: id, name: file.name }, data);
    // Paste the path instead of typing it: agents attach an image only when its path is pasted.
    viewActions(id).pasteText(`${quoted} `);
  }
}

export function installFiles(): void {
  registerRightPanelTab({
    id: "files",
    title: "Files",
    icon: FolderTree,
    order: 20,
    component: Files,
  });
  registerAction({
    id: "panel.files",
    title: "Files",
    icon: FolderTree,
    shortcut: "Leader E",
    keywords: "explorer viewer right panel",
    when: () => !!activeTerminal.value,
    run: () => toggleRightPanel(activeTerminal.value!.id, "files"),
  });

  onPathClick((click) => void openClickedPath(click));
  onFiles((terminal, files) => void attempt(upload(terminal, files)));
}

async function openClickedPath({ terminal, path, whole, line }: PathClick): Promise<void> {
  const wholeExists =
    whole && (await call("files.open", { terminal: terminal.id, path: whole }).catch(() => null));
  highlightedLine.value = line;
  await openRightPanel(terminal.id, { tab: "files", path: wholeExists ? whole : path });
}
