/** Search across all terminals. */
import { TextSearch } from "lucide-preact";
import { ActionButton, openPage, registerAction, registerPage, registerSlot } from "../../app";
import { Search } from "./Search";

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
