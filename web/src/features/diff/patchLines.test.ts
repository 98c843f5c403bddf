import { spawnSync } from "node:child_process";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { expect, test } from "vitest";
import { hunksOf, numberOf, parsePatch, piecesOf } from "./patchLines";

const brief = (patch: string) => parsePatch(patch).map((l) => `${l.kind} ${numberOf(l)} ${l.text}`);

test("a removed line has its old number, and the others their new ones", () => {
  expect(brief("@@ -1,3 +1,4 @@\n+new\r\n a\n-b\n+c\n d\n")).toEqual([
    "added 1 new",
    "same 2 a",
    "removed 2 b",
    "added 3 c",
    "same 4 d",
  ]);
});

test("content that looks like a patch stays content", () => {
  const patch = "@@ -1 +1 @@\n--- a\n\\ No newline at end of file\n+@@ -5 +5 @@\n";
  expect(brief(patch)).toEqual(["removed 1 -- a", "added 1 @@ -5 +5 @@"]);
  expect(parsePatch(patch).map((line) => !!line.endsWithoutNewline)).toEqual([true, false]);
});

test("only the words that differ are marked, and none in an unrelated line", () => {
  const changed = (patch: string) =>
    parsePatch(patch).map((line) => piecesOf(line).flatMap((p) => (p.changed ? p.text : [])));
  expect(changed("-total = price\n+total = cost\n")).toEqual([["price"], ["cost"]]);
  expect(changed("-one two\n+three four\n")).toEqual([[], []]);
});

test("colours and changed words cut a line together", () => {
  const [, line] = parsePatch('-say "old one"\n+say "new one"\n');
  const pieces = piecesOf(line!, [
    [4, ""],
    [9, "string"],
  ]);
  expect(pieces.map(({ text, scope, changed }) => [text, scope, changed])).toEqual([
    ["say ", "", false],
    ['"', "string", false],
    ["new", "string", true],
    [' one"', "string", false],
  ]);
});

test("hunks have the headers that git gives them, since a discard names them so", () => {
  const folder = mkdtempSync(join(tmpdir(), "hunks-"));
  const diff = (context: number) =>
    spawnSync("git", ["diff", "--no-index", `-U${context}`, "a", "b"], { cwd: folder })
      .stdout.toString()
      .replace(/^.*?\n(?=@@)/s, "");
  const numbers = Array.from({ length: 30 }, (_, n) => `${n}\n`);
  const without = (...gone: number[]) => numbers.filter((_, n) => !gone.includes(n));
  const versions = [[], ["0\n"], numbers, without(0, 7), without(0, 8, 29), without(12, 13)];
  for (const old of versions) {
    for (const next of versions.filter((version) => version !== old)) {
      writeFileSync(join(folder, "a"), old.join(""));
      writeFileSync(join(folder, "b"), next.join(""));
      const headers = hunksOf(parsePatch(diff(1000))).map(({ header }) => header);
      expect(headers).toEqual(diff(3).match(/^@@ .* @@/gm));
    }
  }
  rmSync(folder, { recursive: true });
});
