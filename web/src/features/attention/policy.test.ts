import { expect, test } from "vitest";
import type { Notice } from "../../protocol/generated";
import { formatCountdown, nextToAttend } from "./policy";

/** A capital letter is unread. */
const inbox = (letters: string) =>
  [...letters].map((letter) => ({ terminal: letter.toLowerCase(), read: letter > "Z" }) as Notice);

test.each([
  ["", null, undefined],
  ["aBC", null, "b"],
  ["ABC", "b", "a"],
  ["abc", "a", "b"],
  ["abc", "b", "c"],
  ["abc", "c", "a"],
  ["a", "a", "a"],
])("in %j, from %s, the next is %s", (letters, active, next) => {
  expect(nextToAttend(inbox(letters), active)?.terminal).toBe(next);
});

test("a countdown never shows zero while time is left", () => {
  expect([300, 59.5, 0.2].map(formatCountdown)).toEqual(["5:00", "1:00", "0:01"]);
});
