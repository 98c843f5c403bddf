/** A registered action as an icon button or a menu entry, with its title and its shortcut. */
import { available, runAction, shortcutText } from "../shortcuts/keys";
import { IconButton, showMenu, type MenuEntry } from "../ui";
import { currentPlace } from "./navigation";
import { actions, registeredEntries } from "./registry";

export function ActionButton({ id, pressed }: { id: string; pressed?: boolean }) {
  const action = actions.get(id);
  if (!action?.icon || !available(action)) return null;
  return (
    <IconButton
      icon={action.icon}
      label={action.title}
      hint={shortcutText(id)}
      pressed={pressed}
      onClick={() => runAction(id)}
    />
  );
}

export function actionEntry(id: string): MenuEntry {
  const action = actions.get(id);
  if (!action || !available(action)) return null;
  return { label: action.title, icon: action.icon, hint: shortcutText(id), run: action.run };
}

/** The ways to start a terminal. */
export function newMenu(event: Event): void {
  showMenu(event, [
    ...["terminal.new", "terminal.new_ephemeral", "terminal.new_with"].map(actionEntry),
    "separator",
    ...registeredEntries("new", currentPlace.value),
    "separator",
    actionEntry("terminal.reopen"),
  ]);
}
