/** Remote hosts: their page, the dialogs that add and remove them, and SSH's questions. */
import { Plug, Server, ServerOff } from "lucide-preact";
import { collection, reachable } from "../../link";
import { actionEntry } from "../../widgets/ActionButton";
import { openPage } from "../../workspace/navigation";
import { registerAction, registerMenu, registerPage, registerSlot } from "../../workspace/registry";
import { connectHost } from "../../workspace/hosts";
import { askAddHost, askRemoveHost } from "./dialogs";
import { Hosts } from "./Hosts";
import { openSshQuestion, SshQuestions } from "./SshQuestions";

const keywords = "ssh remote machine server";

export function installHosts(): void {
  registerPage({ id: "hosts", title: "Hosts", icon: Server, component: Hosts });
  registerSlot("overlay", { id: "ssh-questions", component: SshQuestions });
  registerAction({
    id: "hosts.open",
    title: "Hosts",
    icon: Server,
    keywords,
    run: () => openPage("hosts"),
  });
  registerAction({
    id: "hosts.add",
    title: "Add a host…",
    icon: Server,
    keywords,
    run: askAddHost,
  });
  registerAction({
    id: "hosts.answer",
    title: "Answer SSH's question…",
    icon: Server,
    keywords: `${keywords} passphrase password`,
    when: () => collection("host-questions").value.size > 0,
    run: openSshQuestion,
  });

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
}
