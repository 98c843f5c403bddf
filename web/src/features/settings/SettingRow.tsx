/** One setting: what it does, and the control that changes it. */
import { RotateCcw } from "lucide-preact";
import { useId, useState } from "preact/hooks";
import { call } from "../../link";
import { humanizeName, IconButton, messageOf, useDraft } from "../../ui";
import { settingFromText, settingToText, type Setting } from "./policy";

/** Draws a description, with its `backquoted` parts as code. */
export function Prose({ text }: { text: string }) {
  return text.split("`").map((part, at) => (at % 2 ? <code>{part}</code> : part));
}

/** `table` is the path of keys that leads to the setting. */
export function SettingRow(props: { table: string[]; setting: Setting; value: unknown }) {
  const { table, setting } = props;
  const id = useId();
  const stored = settingToText(setting, props.value);
  const [text, setText] = useDraft(stored);
  const [error, setError] = useState<string | null>(null);
  const typed = setting.kind !== "switch" && setting.kind !== "choice";
  const save = async (value: () => unknown) => {
    try {
      await call("settings.set", { key: [...table, setting.name], value: value() });
      setError(null);
    } catch (failure) {
      setError(messageOf(failure));
      if (!typed) setText(null);
    }
  };
  const commit = (next: string) => {
    setText(next.trim() || setting.kind === "text" ? next : null);
    void save(() => settingFromText(setting, next));
  };
  const wiring = { id, "aria-describedby": `${id}-note`, "aria-invalid": !!error };
  const changed = !setting.required && stored !== settingToText(setting, setting.default);
  return (
    <div class="setting" data-setting={[...table, setting.name].join(".")} data-kind={setting.kind}>
      <div class="grow">
        <label class="field-label" for={id} title={[...table, setting.name].join(".")}>
          {setting.label}
        </label>
        <div id={`${id}-note`} class="field-hint">
          <Prose text={setting.description} />
          {error && (
            <p class="field-error" role="alert">
              {error}
            </p>
          )}
        </div>
      </div>
      <div class="setting-control row">
        {changed && (
          <IconButton
            icon={RotateCcw}
            label={`Reset ${setting.label}`}
            onClick={() => (setText(null), void save(() => null))}
          />
        )}
        {setting.kind === "switch" && (
          <input
            type="checkbox"
            role="switch"
            class="switch"
            checked={text === "true"}
            onChange={(event) => commit(String(event.currentTarget.checked))}
            {...wiring}
          />
        )}
        {setting.kind === "choice" && (
          <select
            class="input"
            value={text}
            onChange={(event) => commit(event.currentTarget.value)}
            {...wiring}
          >
            {setting.choices.map((choice) => (
              <option key={choice} value={choice}>
                {humanizeName(choice)}
              </option>
            ))}
          </select>
        )}
        {typed && (
          <input
            class={setting.kind === "number" || setting.kind === "text" ? "input" : "input mono"}
            inputMode={setting.kind === "number" ? "decimal" : undefined}
            autocomplete="off"
            autocapitalize="off"
            spellcheck={false}
            value={text}
            onInput={(event) => setText(event.currentTarget.value)}
            onChange={(event) => commit(event.currentTarget.value)}
            onKeyDown={(event) => event.key === "Escape" && (setText(null), setError(null))}
            {...wiring}
          />
        )}
      </div>
    </div>
  );
}
