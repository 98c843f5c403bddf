import { expect, test } from "vitest";
import { SETTINGS_SCHEMA } from "../../protocol/generated";
import { humanizeName } from "../../ui/format";
import {
  sectionsOf,
  settingFromText,
  settingToText,
  type JsonSchema,
  type Setting,
} from "./policy";

const settings = sectionsOf(SETTINGS_SCHEMA as JsonSchema).flatMap((section) =>
  section.settings.map((setting) => ({ ...setting, key: `${section.name}.${setting.name}` })),
);

test("every setting is described, and its default survives the form", () => {
  expect(settings.filter(({ description }) => !description).map(({ key }) => key)).toEqual([]);
  for (const setting of settings.filter((one) => one.default !== null)) {
    expect(settingFromText(setting, settingToText(setting, setting.default)), setting.key).toEqual(
      setting.default,
    );
  }
});

test.each([
  ["appearance.theme", "choice"],
  ["appearance.font_size", "number"],
  ["appearance.cursor_blink", "switch"],
  ["commands.argv", "words"],
])("%s is a %s", (key, kind) => expect(settings.find((one) => one.key === key)?.kind).toBe(kind));

test("labels spell out units and names", () => {
  expect(humanizeName("webgl_idle_seconds")).toBe("WebGL idle (seconds)");
});

test.each([
  ["number", "12px", "not a number"],
  ["words", "echo 'open", "not closed"],
  ["json", "{a", "as JSON"],
])("a wrong %s says why", (kind, text, cause) => {
  expect(() => settingFromText({ kind } as Setting, text)).toThrow(cause);
});

test("any arguments survive being written as a line", () => {
  const setting = { kind: "words" } as Setting;
  const words = ["a b", "", "it's", '"', "\\", "$HOME", "{prompt}", "x\ny"];
  expect(settingFromText(setting, settingToText(setting, words))).toEqual(words);
});
