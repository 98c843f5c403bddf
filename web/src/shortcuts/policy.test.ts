import { expect, test } from "vitest";
import {
  afterLeader,
  byTopic,
  chordsOf,
  combinedLabel,
  normalizeShortcut,
  resolveBindings,
  takenFrom,
} from "./policy";

test.each([
  ["a letter", "t", "KeyT", "", ["T"]],
  ["Caps Lock is not Shift", "T", "KeyT", "", ["T"]],
  ["a shifted letter", "F", "KeyF", "ctrl shift", ["Ctrl+Shift+F"]],
  ["a shifted symbol has two names", "{", "BracketLeft", "ctrl shift", ["Ctrl+{", "Ctrl+Shift+["]],
  ["a German semicolon", ";", "Comma", "ctrl shift", ["Ctrl+;", "Ctrl+Shift+,"]],
  ["Cyrillic goes by place", "ж", "Semicolon", "ctrl", ["Ctrl+;"]],
  ["so does Option on a Mac", "Dead", "KeyN", "alt", ["Alt+N"]],
  ["and a key that an input method has taken", "Process", "KeyT", "", ["T"]],
  ["a modifier alone is no chord", "Shift", "ShiftLeft", "shift", []],
])("%s", (_, key, code, held, expected) => {
  const [ctrlKey, altKey, shiftKey] = [/ctrl/.test(held), /alt/.test(held), /shift/.test(held)];
  expect(chordsOf({ key, code, ctrlKey, altKey, shiftKey, metaKey: false })).toEqual(expected);
});

test("modifiers may be written in any order", () => {
  expect(normalizeShortcut("Leader Shift+Ctrl+n")).toBe("Leader Ctrl+Shift+N");
  expect(normalizeShortcut("Ctrl++")).toBe("Ctrl++");
});

test.each([
  ["Ctrl+T", "Leader T"],
  ["Ctrl+Alt+ArrowLeft", "Leader Alt+ArrowLeft"],
  ["Ctrl+Alt+\\", "Leader \\"],
])("%s after the leader may mean %s", (chord, meant) => {
  expect(afterLeader(chord, "Ctrl+;").at(-1)).toBe(meant);
});

test("a chosen key replaces a default, takes the key from another, and may be none", () => {
  const actions = [..."ABCD"].map((id) => ({ id, shortcut: `Leader ${id}` }));
  const bound = resolveBindings(actions, { A: "Leader b", C: "" });
  expect(Object.fromEntries(bound)).toEqual({ A: "Leader B", D: "Leader D" });
});

test("a key that the settings give to two actions belongs to the later one", () => {
  const bound = resolveBindings([{ id: "A" }, { id: "B" }], { B: "Alt+X", A: "Alt+x" });
  expect(Object.fromEntries(bound)).toEqual({ A: "Alt+X" });
});

test.each([
  ["Ctrl+;", null],
  ["Leader C", null],
  ["Ctrl+Alt+N", null],
  ["Ctrl+R", "programs"],
  ["Alt+B", "programs"],
  ["F5", "programs"],
  ["Ctrl+W", "the browser"],
  ["Shift+N", "typing"],
])("%s is taken from %s", (shortcut, loser) => expect(takenFrom(shortcut)).toBe(loser));

test("each action has one topic", () => {
  const ids = ["terminal.next", "terminal.close", "pane.focus_up", "inbox.open"];
  const topics = byTopic(ids.map((id) => ({ id })));
  expect(topics.map(([topic, found]) => `${topic} ${found.length}`)).toEqual([
    "Go to 2",
    "Terminal 1",
    "Work 1",
  ]);
});

test.each([
  [["Alt+←", "Alt+→"], "Alt+←→"],
  [["1", "2", "3"], "1–3"],
  [["Shift+J", "K"], "Shift+J K"],
])("%j share the cap %s", (keys, cap) => expect(combinedLabel(keys)).toBe(cap));
