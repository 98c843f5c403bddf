/** Every action with its shortcut, each of which can be changed by pressing the new keys. */
import { RotateCcw } from "lucide-preact";
import { useState } from "preact/hooks";
import { call, settings } from "../../link";
import { score } from "../../palette/policy";
import { ActionKeys, KeyCaps } from "../../shortcuts/KeyCaps";
import { bindings, leader, secondLeader } from "../../shortcuts/keys";
import { afterLeader, byTopic, chordOf, keyLabels, takenFrom } from "../../shortcuts/policy";
import { attempt, Banner, Button, Dialog, IconButton, showDialog } from "../../ui";
import { actions, type Action } from "../../workspace/registry";

const set = (key: string[], value: string | null) =>
  attempt(call("settings.set", { key: ["shortcuts", ...key], value }));

const holdersOf = (shortcut: string, except: Action | null) =>
  actions.all.value.filter(({ id }) => id !== except?.id && bindings.value.get(id) === shortcut);

async function change(action: Action): Promise<void> {
  const shortcut = await showDialog<string>((close) => (
    <ShortcutRecorder action={action} close={close} />
  ));
  if (shortcut === undefined) return;
  // An action that has the key only by default loses it without a setting of its own.
  const { keys } = settings.value.shortcuts;
  for (const { id } of holdersOf(shortcut, action)) if (id in keys) await set(["keys", id], "");
  await set(["keys", action.id], shortcut);
}

function LeaderRow(props: { name: string; label: string; hint: string; chord: string }) {
  const { name, label, hint, chord } = props;
  const record = async () => {
    const given = await showDialog<string>((close) => (
      <ShortcutRecorder action={null} close={close} />
    ));
    if (given) await set([name], given);
  };
  return (
    <div class="setting">
      <div class="grow">
        <span class="field-label">{label}</span>
        <p class="field-hint">{hint}</p>
      </div>
      <Button
        variant="ghost"
        title={`Change the ${label.toLowerCase()}`}
        onClick={() => void record()}
      >
        {chord ? <KeyCaps keys={[chord]} /> : <span class="muted">None</span>}
      </Button>
    </div>
  );
}

export function ShortcutEditor() {
  const [query, setQuery] = useState("");
  const found = actions.all.value.filter((action) =>
    score({ ...action, detail: action.id }, query),
  );
  const unknown = Object.keys(settings.value.shortcuts.keys).filter((id) => !actions.get(id));
  return (
    <>
      {unknown.map((id) => (
        <Banner
          key={id}
          actions={<Button onClick={() => void set(["keys", id], null)}>Remove</Button>}
        >
          The settings give a key to <code>{id}</code>, but there is no such action.
        </Banner>
      ))}
      <div class="setting-group">
        <LeaderRow
          name="leader"
          label="Leader"
          hint="Begins most shortcuts. Press it twice to send it to the program."
          chord={leader.value}
        />
        <LeaderRow
          name="second_leader"
          label="Second leader"
          hint="Does the same, for when an input method takes the first."
          chord={secondLeader.value}
        />
      </div>
      <input
        class="input"
        type="search"
        aria-label="Filter actions"
        placeholder="Filter actions"
        value={query}
        onInput={(event) => setQuery(event.currentTarget.value)}
      />
      {byTopic(found).map(([topic, listed]) => (
        <div key={topic}>
          <h4 class="caption settings-topic">{topic}</h4>
          <div class="setting-group">
            {listed.map((action) => (
              <ShortcutRow key={action.id} action={action} />
            ))}
          </div>
        </div>
      ))}
      {!found.length && <p class="muted">No action matches “{query}”.</p>}
    </>
  );
}

function ShortcutRow({ action }: { action: Action }) {
  return (
    <div class="setting shortcut" data-action={action.id}>
      <span class="truncate">{action.title}</span>
      <code class="grow truncate muted">{action.id}</code>
      {Object.hasOwn(settings.value.shortcuts.keys, action.id) && (
        <IconButton
          icon={RotateCcw}
          label={`Reset ${action.title}`}
          onClick={() => void set(["keys", action.id], null)}
        />
      )}
      <Button variant="ghost" onClick={() => void change(action)}>
        <span class="visually-hidden">Change shortcut of {action.title}:</span>
        {bindings.value.has(action.id) ? (
          <ActionKeys action={action.id} />
        ) : (
          <span class="muted">None</span>
        )}
      </Button>
    </div>
  );
}

/** The dialog that records an action's new shortcut or, with no action, the leader. */
function ShortcutRecorder({
  action,
  close,
}: {
  action: Action | null;
  close: (shortcut?: string) => void;
}) {
  const [pressed, setPressed] = useState("");
  const awaitingKey = pressed === "Leader ";
  const displaced = pressed && takenFrom(pressed);
  const usable = !!pressed && !awaitingKey && displaced !== "typing";
  const conflicts = holdersOf(pressed, action);
  const onKeyDown = (event: KeyboardEvent) => {
    const chord = chordOf(event);
    if (!chord || chord === "Escape" || (!awaitingKey && /^(Shift\+)?Tab$/.test(chord))) return;
    event.preventDefault();
    event.stopPropagation();
    if (awaitingKey) setPressed(afterLeader(chord, leader.value).at(-1)!);
    else if (chord === "Enter" && usable) close(pressed);
    else
      setPressed(action && [leader.value, secondLeader.value].includes(chord) ? "Leader " : chord);
  };
  return (
    <Dialog
      title={action ? `Shortcut for “${action.title}”` : "Leader key"}
      onClose={() => close()}
      footer={
        <>
          {action && <Button onClick={() => close("")}>No shortcut</Button>}
          <Button variant="primary" disabled={!usable} onClick={() => close(pressed)}>
            Save
          </Button>
        </>
      }
    >
      <input
        class="input recorder"
        readOnly
        aria-label="Keys"
        placeholder={action ? `Press ${leader.value} and then a key, or a chord` : "Press a chord"}
        value={keyLabels(pressed, leader.value).join("  ")}
        onKeyDown={onKeyDown}
      />
      {displaced === "typing" && (
        <Banner tone="danger">That key is needed for typing. Hold Ctrl or Alt too.</Banner>
      )}
      {displaced && displaced !== "typing" && <Banner>This takes the key from {displaced}.</Banner>}
      {conflicts.length > 0 && (
        <Banner>
          This takes the key from “{conflicts.map(({ title }) => title).join("”, “")}”.
        </Banner>
      )}
    </Dialog>
  );
}
