/** Keeps the window's title on what shows, behind the count of terminals with unread notices. */
import { effect } from "@preact/signals";
import { unread } from "../workspace/derived";
import { terminalLabel } from "../workspace/describe";
import { activeTerminal, page } from "../workspace/navigation";
import { pages } from "../workspace/registry";

export function followTitle(): void {
  effect(() => {
    const active = activeTerminal.value;
    const shown = page.value ? pages.get(page.value.id)?.title : active && terminalLabel(active);
    const count = unread.value.size ? `(${unread.value.size}) ` : "";
    document.title = count + (shown ? `${shown} — Moorage` : "Moorage");
  });
}
