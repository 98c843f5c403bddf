/** Draws shortcuts as key caps, and the sheet of shortcuts that appears after the leader. */
import { actions, isAvailable, type Action } from "../workspace/registry";
import { bindings, leader, leaderPressed, secondLeader, shortcutKeys, usedLeader } from "./keys";
import { byTopic, combinedLabel } from "./policy";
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

export function ActionKeys({ action }: { action: string }) {
  return <KeyCaps keys={shortcutKeys(action)} />;
}

export function SecondLeaderHint() {
  if (!secondLeader.value) return null;
  return (
    <p class="muted">
      If your input method takes <kbd>{leader.value}</kbd>, press <kbd>{secondLeader.value}</kbd>.
    </p>
  );
}

function linesOf(led: readonly Action[]): [string, string[]][] {
  const lines = new Map<string, string[]>();
  for (const { id, title, family = title } of led) {
    lines.set(family, [...(lines.get(family) ?? []), shortcutKeys(id)[1]!]);
  }
  return [...lines];
}

export function LeaderSheet() {
  if (!leaderPressed.value) return null;
  const leaderActions = actions.all.value.filter(
    (action) => bindings.value.get(action.id)?.startsWith("Leader ") && isAvailable(action),
  );
  return (
    <section class="leader-sheet" aria-label="Shortcuts">
      <div class="leader-topics">
        {byTopic(leaderActions).map(([topic, found]) => (
          <div key={topic}>
            <h2 class="caption">{topic}</h2>
            {linesOf(found).map(([title, keys]) => (
              <p key={title} class="row">
                <span class="grow truncate">{title}</span>
                <kbd>{combinedLabel(keys)}</kbd>
              </p>
            ))}
          </div>
        ))}
      </div>
      <p class="row muted leader-hint" role="status">
        Press a key. <kbd>Esc</kbd> cancels, and <kbd>{usedLeader.value}</kbd> again goes to the
        program.
      </p>
    </section>
  );
}
