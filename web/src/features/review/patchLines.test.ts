import { expect, test } from "vitest";
import { parsePatch } from "./patchLines";

const brief = (patch: string) => parsePatch(patch).map((l) => `${l.kind} ${l.number} ${l.text}`);

test("a removed line has its old number, and the others their new ones", () => {
  expect(brief("@@ -7,3 +9,3 @@ def f():\n a\n-b\n+c\n d\n")).toEqual([
    "hunk 9 @@ -7,3 +9,3 @@ def f():",
    "same 9 a",
    "removed 8 b",
    "added 10 c",
    "same 11 d",
  ]);
});

test("content that looks like a patch stays content", () => {
  expect(
    brief("@@ -1 +1 @@\n--- a\n\\ No newline at end of file\n+@@ -5 +5 @@\n").slice(1),
  ).toEqual(["removed 1 -- a", "note 1 No newline at end of file", "added 1 @@ -5 +5 @@"]);
});

test("only the words that differ are marked, and none in an unrelated line", () => {
  const changed = (patch: string) =>
    parsePatch(patch).map(({ words }) => words?.filter((w) => w.changed).map((w) => w.text));
  expect(changed("-total = price\n+total = cost\n")).toEqual([["price"], ["cost"]]);
  expect(changed("-one two\n+three four\n")).toEqual([undefined, undefined]);
});
