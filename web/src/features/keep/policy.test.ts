import { expect, test } from "vitest";
import type { FileChange } from "../../protocol/generated";
import { afterTick, hunksOf, partsToLeaveOut } from "./policy";

test.each([
  ["one hunk of a kept file goes", undefined, "a", false, ["a"]],
  ["the last kept hunk takes the file with it", ["a"], "b", false, []],
  ["one hunk of a file that was left out comes back", [], "a", true, ["b"]],
  ["the last hunk comes back", ["b"], "b", true, undefined],
])("%s", (_, left, header, keep, expected) => {
  expect(afterTick(left, ["a", "b"], header, keep)).toEqual(expected);
});

test("a file that changed after its hunks were chosen is left out whole", () => {
  const files = ["same", "changed", "kept"].map((path) => ({ path, key: path }) as FileChange);
  const leftOut = new Map(
    ["same", "changed", "gone"].map((p) => [p, { key: "same", hunks: ["a"] }]),
  );
  expect(partsToLeaveOut(files, leftOut)).toEqual([
    { path: "same", hunks: ["a"] },
    { path: "changed", hunks: [] },
  ]);
});

test("a line of the file that looks like a header starts no hunk", () => {
  expect(hunksOf("@@ -1 +1 @@\n-a\n+@@ -2 +2 @@\n")).toEqual([
    { header: "@@ -1 +1 @@", rows: ["-a", "+@@ -2 +2 @@"] },
  ]);
});
