/** The menu beside the new terminal button: every way to start something. */
import { showMenu } from "../ui";
import { actionEntry } from "../widgets/ActionButton";
import { currentPlace } from "../workspace/navigation";
import { registeredMenuEntries } from "../workspace/registry";

export function newMenu(event: Event): void {
  showMenu(event, [
    ...["terminal.new", "terminal.new_ephemeral", "terminal.new_with"].map(actionEntry),
    "separator",
    ...registeredMenuEntries("new", currentPlace.value),
    "separator",
    actionEntry("terminal.reopen"),
  ]);
}
