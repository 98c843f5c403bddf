/** Search across all terminals. */
import { ScrollText, TextSearch } from "lucide-preact";
import { ActionButton } from "../../widgets/ActionButton";
import { readHistory } from "../../terminal";
import { activeId, openPage } from "../../workspace/navigation";
import { registerAction, registerPage, registerSlot } from "../../workspace/registry";
import { Search } from "./Search";

export function installSearch(): void {
  registerPage({ id: "search", title: "Search", icon: TextSearch, component: Search });
  registerSlot("sidebar-header", {
    id: "search",
    component: () => <ActionButton id="search.open" />,
  });
  registerAction({
    id: "view.history",
    title: "Read the history as text",
    icon: ScrollText,
    keywords: "scrollback behind full-screen",
    when: () => !!activeId.value,
    run: () => readHistory(activeId.value!),
  });
  registerAction({
    id: "search.open",
    title: "Search all terminals",
    icon: TextSearch,
    shortcut: "Leader /",
    keywords: "find grep history",
    run: () => openPage("search"),
  });
}
