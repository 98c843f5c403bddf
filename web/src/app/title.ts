/** Sets the window's title: the count of unread terminals, then the page or terminal shown. */
import { effect } from "@preact/signals";
import { unreadIds } from "../workspace/derived";
import { terminalLabel } from "../workspace/describe";
import { activeTerminal, currentPage } from "../workspace/navigation";
import { pages } from "../workspace/registry";

export function syncTitle(): void {
  effect(() => {
    const active = activeTerminal.value;
    const shown = currentPage.value
      ? pages.get(currentPage.value.id)?.title
      : active && terminalLabel(active);
    const count = unreadIds.value.size ? `(${unreadIds.value.size}) ` : "";
    document.title = count + (shown ? `${shown} — Moorage` : "Moorage");
  });
}
