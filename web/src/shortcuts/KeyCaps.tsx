/** Shortcuts as key caps, and the sheet of them that shows after the leader. */
import { actions } from "../app/registry";
import { available, bindings, leader, leading, shortcutKeys } from "./keys";
import "./shortcuts.css";

export function KeyCaps({ keys }: { keys: readonly string[] }) {
  return (
    <span class="keys">
      {keys.map((key) => (
        <kbd>{key}</kbd>
      ))}
    </span>
  );
}

export function Keys({ action }: { action: string }) {
  return <KeyCaps keys={shortcutKeys(action)} />;
}

export function LeaderSheet() {
  if (!leading.value) return null;
  const led = actions.all.value.filter(
    (action) =>
      bindings.value.get(action.id)?.startsWith("Leader ") &&
      available(action) &&
      !/^tab\.go[2-9]$/.test(action.id),
  );
  return (
    <section class="leader-sheet" aria-label="Shortcuts">
      <p class="row muted" role="status">
        <kbd>{leader.value}</kbd> and then a key. Esc cancels.
      </p>
      <ul>
        {led.map(({ id, title }) => (
          <li key={id} class="row">
            <kbd>{shortcutKeys(id)[1]}</kbd>
            <span class="truncate">{title}</span>
          </li>
        ))}
      </ul>
    </section>
  );
}
