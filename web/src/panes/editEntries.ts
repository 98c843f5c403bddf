/** Copy, Paste and Find, as entries of a terminal's menu. */
import { Copy } from "lucide-preact";
import { readHistory, viewActions } from "../terminal";
import type { MenuEntry } from "../ui";
import { actionEntry } from "../widgets/ActionButton";
import { isPhone } from "../workspace/device";
import { activate } from "../workspace/navigation";

export function editEntries(id: string): MenuEntry[] {
  activate(id);
  // A finger cannot select in a terminal, so its text is shown where the phone's own selection works.
  const copy = viewActions(id).hasSelection()
    ? actionEntry("view.copy")
    : isPhone.value && { label: "Copy…", icon: Copy, run: () => readHistory(id) };
  return [copy, actionEntry("view.paste"), actionEntry("view.find")];
}
