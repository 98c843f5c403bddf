import { expect, test } from "vitest";
import type { FileChange } from "../../protocol/generated";
import { parsePatch } from "./patchLines";
import { fileTreeOf, isGenerated, rowsOfPatch } from "./policy";

test.each([
  ["web/package-lock.json", undefined, true],
  ["Cargo.lock", undefined, true],
  ["app.min.js", undefined, true],
  ["src/lock.py", undefined, false],
  ["src/api.ts", true, true],
  ["uv.lock", false, false],
])("%s with the attribute %s is generated: %s", (path, attribute, generated) => {
  expect(isGenerated(path, attribute)).toBe(generated);
});

test("the split view pairs the sides, and a gap expands", () => {
  const lines = parsePatch(" 1\n 2\n 3\n 4\n-a\n+b\n+c\n");
  const rows = (...expanded: string[]) =>
    rowsOfPatch("f", lines, { split: true, expanded: new Set(expanded) });
  const brief = (...expanded: string[]) =>
    rows(...expanded).map((row) =>
      row.kind === "line" ? row.sides.map((line) => line?.text).join("|") : row.kind,
    );
  expect(brief()).toEqual(["gap", "2|2", "3|3", "4|4", "a|b", "|c"]);
  expect(brief(rows()[0]!.key)).toEqual(["1|1", ...brief()]);
});

test("a chain of lone folders shares a row of the tree", () => {
  const files = ["a/b/c/x", "a/b/y", "z"].map((path) => ({ path }) as FileChange);
  const brief = (...collapsed: string[]) =>
    fileTreeOf(files, new Set(collapsed)).map(({ depth, name }) => `${depth} ${name}`);
  expect(brief()).toEqual(["0 a/b", "1 c", "2 x", "1 y", "0 z"]);
  expect(brief("a/b/")).toEqual(["0 a/b", "0 z"]);
});
