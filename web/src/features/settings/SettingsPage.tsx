/** The settings, drawn from the same schema that checks `config.toml`. */
import { Copy, Plus, Search, Trash2 } from "lucide-preact";
import { useState } from "preact/hooks";
import { call, collection } from "../../link";
import { SETTINGS_SCHEMA } from "../../protocol/generated";
import {
  attempt,
  Button,
  confirm,
  copyText,
  Empty,
  ErrorBoundary,
  IconButton,
  prompt,
} from "../../ui";
import { homePath } from "../../workspace/derived";
import { openPage } from "../../workspace/navigation";
import { settingsSections } from "../../workspace/registry";
import { matches, sectionsOf, type FormSection, type JsonSchema } from "./policy";
import { Prose, SettingRow } from "./SettingRow";
import "./settings.css";

type Values = Record<string, unknown>;

const FIRST_SECTIONS = ["appearance", "shortcuts", "terminal", "workspace"];
/** Settings left out of the generated form, because an editor of their own covers them. */
const OWN_EDITOR = [
  "shortcuts.keys",
  "shortcuts.leader",
  "appearance.light_terminal_theme",
  "appearance.dark_terminal_theme",
];

const sortRank = ({ name }: FormSection) =>
  FIRST_SECTIONS.includes(name) ? FIRST_SECTIONS.indexOf(name) : FIRST_SECTIONS.length;

export const SECTIONS = sectionsOf(SETTINGS_SCHEMA as JsonSchema)
  .map((section) => ({
    ...section,
    settings: section.settings.filter(
      ({ name }) => !OWN_EDITOR.includes(`${section.name}.${name}`),
    ),
  }))
  .sort((a, b) => sortRank(a) - sortRank(b));

function allSections(): FormSection[] {
  const extra = settingsSections.all.value.filter(
    ({ id }) => !SECTIONS.some(({ name }) => name === id),
  );
  const bare = { description: "", keyed: false, settings: [] };
  return [...SECTIONS, ...extra.map(({ id, title }) => ({ name: id, title, ...bare }))];
}

export function SettingsPage({ params }: { params: Record<string, string> }) {
  const sections = allSections();
  const query = params.search ?? "";
  const current = sections.find(({ name }) => name === params.section) ?? sections[0]!;
  const path = collection("settings").value.get("current")?.path ?? "";
  const found = sections
    .map((section) => ({
      ...section,
      settings: section.settings.filter((one) => matches(section, one, query)),
    }))
    .filter(({ settings, keyed }) => settings.length && !keyed);
  return (
    <div class="settings">
      <nav class="settings-nav" aria-label="Settings sections">
        <input
          class="input"
          type="search"
          aria-label="Search settings"
          placeholder="Search"
          value={query}
          onInput={(event) =>
            openPage("settings", { section: current.name, search: event.currentTarget.value })
          }
        />
        {sections.map(({ name, title }) => (
          <button
            key={name}
            type="button"
            aria-current={!query && name === current.name}
            onClick={() => openPage("settings", { section: name })}
          >
            {title}
          </button>
        ))}
      </nav>
      <div key={query ? "" : current.name} class="settings-body">
        {(query ? found : [current]).map((section) => (
          <SectionView key={section.name} section={section} whole={!query} />
        ))}
        {query && !found.length && <Empty icon={Search} title={`No setting matches “${query}”`} />}
        <p class="row muted settings-file">
          <span>
            Changes apply at once, and are kept in <code>{homePath("local", path)}</code>
          </span>
          <IconButton
            icon={Copy}
            label="Copy the file's path"
            onClick={() => void copyText(path)}
          />
        </p>
      </div>
    </div>
  );
}

function SectionView({ section, whole }: { section: FormSection; whole: boolean }) {
  const values = (collection("settings").value.get("current")?.values[section.name] ??
    {}) as Values;
  const Extra = whole && settingsSections.get(section.name)?.component;
  return (
    <div class="settings-section stack">
      <div>
        <h3>{section.title}</h3>
        <p class="muted">
          <Prose text={section.description} />
        </p>
      </div>
      {section.keyed ? (
        <Tables section={section} tables={values} />
      ) : (
        <Rows table={[section.name]} section={section} values={values} />
      )}
      {Extra && (
        <ErrorBoundary>
          <Extra />
        </ErrorBoundary>
      )}
    </div>
  );
}

function Rows({
  table,
  section,
  values,
}: {
  table: string[];
  section: FormSection;
  values: Values;
}) {
  return (
    <div class="setting-group">
      {section.settings.map((setting) => (
        <SettingRow
          key={setting.name}
          table={table}
          setting={setting}
          value={values[setting.name]}
        />
      ))}
    </div>
  );
}

function Tables({ section, tables }: { section: FormSection; tables: Values }) {
  const [added, setAdded] = useState<string[]>([]);
  const add = async () => {
    const name = (
      await prompt({ title: `Add to ${section.title}`, label: "Name", confirmLabel: "Add" })
    )?.trim();
    // The table is saved only with its first setting, since an empty one may not be valid.
    if (name) setAdded([...added, name]);
  };
  const remove = async (name: string) => {
    if (
      !(await confirm({
        title: `Remove “${name}” from the settings?`,
        confirmLabel: "Remove",
        danger: true,
      }))
    )
      return;
    setAdded(added.filter((other) => other !== name));
    if (Object.hasOwn(tables, name))
      await call("settings.set", { key: [section.name, name], value: null });
  };
  const defaults = Object.fromEntries(section.settings.map((one) => [one.name, one.default]));
  return (
    <>
      {[...new Set([...Object.keys(tables), ...added])].map((name) => (
        <div key={name} role="group" aria-label={name}>
          <div class="row settings-table">
            <b class="mono grow truncate">{name}</b>
            <IconButton
              guarded
              icon={Trash2}
              label={`Remove ${name}`}
              onClick={() => void attempt(remove(name))}
            />
          </div>
          <Rows
            table={[section.name, name]}
            section={section}
            values={{ ...defaults, ...(tables[name] as Values) }}
          />
        </div>
      ))}
      <div>
        <Button icon={Plus} onClick={() => void add()}>
          Add…
        </Button>
      </div>
    </>
  );
}
