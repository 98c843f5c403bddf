import { expect, test } from "vitest";
import type { OfferedCommand } from "../../protocol/generated";
import { editKeys, isOnlyAList, offeredChoices, withEdits } from "./policy";

test.each([
  ["# Today\r\n\r\n- [ ] One\r\n  more\r\n2. Two\r\n", true],
  ["Do these:\n- One\n- Two", false],
  ["- One", false],
])("whether %j is only a list", (text, expected) => expect(isOnlyAList(text)).toBe(expected));

test("a wait follows a task that is renamed", () => {
  const tasks = [{ prompt: "a" }, { prompt: "b", after: ["a", "old"] }, { prompt: "c" }];
  const edits = [{ branch: " api " }, undefined, { after: true }];
  expect(withEdits(tasks, ["a", "b", "c"], edits)).toEqual([
    { prompt: "a", branch: "api", after: [] },
    { prompt: "b", after: ["api", "old"] },
    { prompt: "c", after: ["b"] },
  ]);
});

test("two tasks with one text are edited apart", () => {
  expect(new Set(editKeys([{ prompt: "a" }, { prompt: "a" }])).size).toBe(2);
});

test("a remembered choice that is no longer offered is dropped", () => {
  const offered = [{ name: "make", takes_model: false, permission_modes: ["plan"] }];
  const choose = (command: string) =>
    offeredChoices([{ command, model: "m", permission_mode: "x" }], offered as OfferedCommand[]);
  expect(choose("gone")).toEqual([{ command: "make" }]);
  expect(choose("make")).toEqual([{ command: "make", model: null, permission_mode: null }]);
});
