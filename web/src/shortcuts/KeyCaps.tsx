/** Shortcuts as key caps, and the sheet of them that shows after the leader. */
import { actions, available, type Action } from "../workspace/registry";
import { bindings, leader, leading, shortcutKeys } from "./keys";
import { byTopic, sharedCap } from "./policy";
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

function linesOf(led: readonly Action[]): [string, string[]][] {
  const lines = new Map<string, string[]>();
  for (const { id, title, family = title } of led) {
    lines.set(family, [...(lines.get(family) ?? []), shortcutKeys(id)[1]!]);
  }
  return [...lines];
}

export function LeaderSheet() {
  if (!leading.value) return null;
  const led = actions.all.value.filter(
    (action) => bindings.value.get(action.id)?.startsWith("Leader ") && available(action),
  );
  return (
    <section class="leader-sheet" aria-label="Shortcuts">
      <div class="leader-topics">
        {byTopic(led).map(([topic, found]) => (
          <div key={topic}>
            <h2 class="caption">{topic}</h2>
            {linesOf(found).map(([title, keys]) => (
              <p key={title} class="row">
                <span class="grow truncate">{title}</span>
                <kbd>{sharedCap(keys)}</kbd>
              </p>
            ))}
          </div>
        ))}
      </div>
      <p class="row muted leader-hint" role="status">
        Press a key. <kbd>Esc</kbd> cancels, and <kbd>{leader.value}</kbd> again goes to the
        program.
      </p>
    </section>
  );
}
