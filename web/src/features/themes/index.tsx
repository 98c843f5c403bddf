/** Choosing the terminals' theme with a live preview, and importing another terminal's theme. */
import { FileUp, Palette } from "lucide-preact";
import { call, settings } from "../../link";
import { pickTheme, themeTitle } from "../../operations/themePicker";
import { attempt, Button, toast } from "../../ui";
import { registerAction, registerSettingsSection } from "../../workspace/registry";
import { colorScheme } from "../../workspace/theme";

const settingName = () => `${colorScheme.value}_terminal_theme` as const;
const applyToAll = (name: string | null) =>
  call("settings.set", { key: ["appearance", settingName()], value: name });

function chooseTheme(): Promise<void> {
  const current = settings.value.appearance[settingName()];
  return pickTheme({ current, terminals: null, choose: applyToAll });
}

function importTheme(): void {
  const field = Object.assign(document.createElement("input"), { type: "file" });
  field.onchange = () => void attempt(importFile(field.files![0]!));
  field.click();
}

async function importFile(file: File): Promise<void> {
  const bytes = new Uint8Array(await file.arrayBuffer());
  const content = btoa(Array.from(bytes, (byte) => String.fromCharCode(byte)).join(""));
  const names = await call("theme.import", { file_name: file.name, content });
  if (names.length === 1) await applyToAll(names[0]!);
  toast(`Imported ${names.map(themeTitle).join(", ")}`);
}

function ThemeButtons() {
  return (
    <div class="row">
      <Button icon={Palette} onClick={() => void chooseTheme()}>
        Terminal theme: {themeTitle(settings.value.appearance[settingName()])}
      </Button>
      <Button icon={FileUp} onClick={importTheme}>
        Import a theme…
      </Button>
    </div>
  );
}

export function installThemes(): void {
  registerSettingsSection({ id: "appearance", title: "Appearance", component: ThemeButtons });
  registerAction({
    id: "theme.choose",
    title: "Choose the default colours…",
    icon: Palette,
    keywords: "theme colors scheme",
    run: chooseTheme,
  });
  registerAction({
    id: "theme.import",
    title: "Import a theme…",
    icon: FileUp,
    keywords: "ghostty iterm alacritty kitty windows colors colours",
    run: importTheme,
  });
}
