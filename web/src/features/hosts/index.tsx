/** Other machines. */
import { Plug, Server, ServerOff } from "lucide-preact";
import {
  actionEntry,
  openPage,
  registerAction,
  registerMenu,
  registerPage,
  registerSlot,
} from "../../app";
import { reachable } from "../../link";
import { Hosts } from "./Hosts";
import { askAddHost, askRemoveHost, connectHost } from "./managing";
import { SshQuestions } from "./SshQuestions";

const keywords = "ssh remote machine server";

registerPage({ id: "hosts", title: "Hosts", icon: Server, component: Hosts });
registerSlot("overlay", { id: "ssh-questions", component: SshQuestions });
registerAction({
  id: "hosts.open",
  title: "Hosts",
  icon: Server,
  keywords,
  run: () => openPage("hosts"),
});
registerAction({ id: "hosts.add", title: "Add a host…", icon: Server, keywords, run: askAddHost });

registerMenu("new", () => [actionEntry("hosts.add")]);
registerMenu("host", ({ location }) =>
  location === "local"
    ? []
    : [
        !reachable(location) && {
          label: "Connect now",
          icon: Plug,
          run: () => connectHost(location),
        },
        {
          label: "Remove host…",
          icon: ServerOff,
          danger: true,
          run: () => askRemoveHost(location),
        },
      ],
);
