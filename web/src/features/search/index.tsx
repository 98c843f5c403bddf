/** Search across all terminals. */
import { TextSearch } from "lucide-preact";
import { ActionButton } from "../../widgets/ActionButton";
import { openPage } from "../../workspace/navigation";
import { registerAction, registerPage, registerSlot } from "../../workspace/registry";
import { Search } from "./Search";

export function installSearch(): void {
  registerPage({ id: "search", title: "Search", icon: TextSearch, component: Search });
  registerSlot("sidebar-header", {
    id: "search",
    component: () => <ActionButton id="search.open" />,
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
