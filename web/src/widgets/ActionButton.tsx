/** A registered action as an icon button or a menu entry, with its title and its shortcut. */
import { shortcutText } from "../shortcuts/keys";
import { IconButton, type MenuEntry } from "../ui";
import { actions, isAvailable, runAction } from "../workspace/registry";

export function ActionButton({ id, pressed }: { id: string; pressed?: boolean }) {
  const action = actions.get(id);
  if (!action?.icon || !isAvailable(action)) return null;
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
  if (!action || !isAvailable(action)) return null;
  return { label: action.title, icon: action.icon, hint: shortcutText(id), run: action.run };
}
