/** The fleet view, and the ways to it. */
import { ListTodo } from "lucide-preact";
import { ActionButton } from "../../widgets/ActionButton";
import { openPage } from "../../workspace/navigation";
import {
  registerAction,
  registerPage,
  registerPhoneTab,
  registerSlot,
} from "../../workspace/registry";
import { Fleet } from "./Fleet";

const view = { id: "fleet", title: "Fleet", icon: ListTodo, component: Fleet };

export function installFleet(): void {
  registerPage(view);
  registerPhoneTab({ ...view, order: 10 });
  registerSlot("sidebar-header", {
    id: "fleet",
    order: 5,
    component: () => <ActionButton id="fleet.open" />,
  });
  registerAction({
    id: "fleet.open",
    title: "Fleet",
    icon: ListTodo,
    shortcut: "Leader Shift+F",
    keywords: "tasks top overview queue memory",
    run: () => openPage("fleet"),
  });
}
