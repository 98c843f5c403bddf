/** Tests the views' pure functions: pastes, paths, scroll anchors, motions, lines and colours. */
import { Terminal } from "@xterm/headless";
import { expect, test } from "vitest";
import { cssColor } from "../colors";
import { findShift } from "./scrollAnchor";
import { locateHit } from "./lines";
import { move } from "./motions";
import { encodePaste } from "./paste";
import { findPaths } from "./paths";
import { findUrls } from "./urls";

test.each([
  ["a\r\nb\nc\r", false, "a\rb\rc\r"],
  ["\x1b[31mred", true, "\x1b[200~\x1b[31mred\x1b[201~"],
  ["a\x1b[201~b", true, "\x1b[200~a␛[201~b\x1b[201~"],
  ["\x9b0201~", true, "\x1b[200~␛[0201~\x1b[201~"],
  ["\x1b[20\x1b[201~1~", true, "\x1b[200~\x1b[20␛[201~1~\x1b[201~"],
])("pasting %j", (text, bracketed, expected) => {
  expect(encodePaste(text, bracketed)).toBe(expected);
});

test.each([
  ["error in src/app.ts:12:5: oops", ["src/app.ts:12:5", "src/app.ts", 12, 5]],
  ["src/app.ts(3,4): error", ["src/app.ts(3,4)", "src/app.ts", 3, 4]],
  ['File "/opt/é.py", line 7, in f', ['/opt/é.py", line 7', "/opt/é.py", 7, null]],
  ["see ~/notes.", ["~/notes", "~/notes", null, null]],
  ["Update(README.md)", ["README.md", "README.md", null, null]],
  ["at app/[id]/x.tsx:1:1", ["app/[id]/x.tsx:1:1", "app/[id]/x.tsx", 1, 1]],
  ["Update(app/(admin)/x.tsx)", ["app/(admin)/x.tsx", "app/(admin)/x.tsx", null, null]],
  ["[pages/[[...all]].js]", ["pages/[[...all]].js", "pages/[[...all]].js", null, null]],
  ["routes/$id.tsx", ["routes/$id.tsx", "routes/$id.tsx", null, null]],
  ["open 'my docs/a b.md' now", ["my docs/a b.md", "my docs/a b.md", null, null]],
  ['File "/a b/c.py", line 7', ['/a b/c.py", line 7', "/a b/c.py", 7, null]],
  ["cat my\\ notes.md", ["my\\ notes.md", "my notes.md", null, null]],
  ["it's in main.c, isn't it", ["main.c", "main.c", null, null]],
  ["cafe\u0301.txt", ["cafe\u0301.txt", "cafe\u0301.txt", null, null]],
  ["/me/한글폴더/파일.md", ["/me/한글폴더/파일.md", "/me/한글폴더/파일.md", null, null]],
  ["Written to `~/a/spec.md`.", ["~/a/spec.md", "~/a/spec.md", null, null]],
  ["(see ~/a/spec.md)!", ["~/a/spec.md", "~/a/spec.md", null, null]],
  ["https://example.org/a/b.html and/or 1.2.3, e.g. 12/25/2026 --out.file", undefined],
])("the path in %j", (text, expected) => {
  const found = findPaths(text).map((m) => [text.slice(m.from, m.to), m.path, m.line, m.column]);
  expect(found).toEqual(expected ? [expected] : []);
});

test.each([
  ["more history above", "cde", "abcde", 2],
  ["more output below", "abc", "abcde", 0],
  ["the nearest of two", "abc", "abxabcde", 3],
  ["not a later repeat", "abxx", "abxxab", 0],
  ["gone", "abc", "cdefg", null],
])("finding the first two rows: %s", (_, before, after, shift) => {
  const rows = (text: string) => ({ length: text.length, text: (y: number) => text[y] ?? "" });
  expect(findShift(rows(before), rows(after), 0, 1)).toBe(shift);
});

test.each([
  ["w w", "5,0"],
  ["w w w", "2,1"],
  ["e e", "3,0"],
  ["$ b", "5,0"],
  ["h k", "0,0"],
  ["j l l l", "4,1"],
  ["l l l j", "2,1"],
  ["G ^u", "0,1"],
  ["PageDown PageDown PageDown $", "2,2"],
])("copy mode's %s", (keys, expected) => {
  const rows = [[..."ab c def"], [" ", " ", "語", "", "x"], [..."end"]];
  const grid = { cols: 8, rows: 2, length: 3, at: (x: number, y: number) => rows[y]?.[x] ?? " " };
  const { x, y } = keys.split(" ").reduce((at, key) => move(key, at, grid)!, { x: 0, y: 0 });
  expect(`${x},${y}`).toBe(expected);
});

test.each([
  ["same", [0, 4], 0, "0,0-4,0"],
  ["same", [0, 4], 2, "0,3-4,3"],
  ["same", [0, 4], 4, "0,3-4,3"],
  ["same", [0, 4], 20, null],
  ["日本語 wraps here", [4, 9], 1, "7,1-2,2"],
  ["absent", [0, 6], 0, null],
])("locating %s at %j, %d lines down", async (text, [start, end], lines, expected) => {
  const xterm = new Terminal({ cols: 10, rows: 2, allowProposedApi: true });
  await new Promise<void>((done) => xterm.write("same\r\n日本語 wraps here\r\nsame\r\n", done));
  const hit = { line: 1, rows_below: 0, text, start: start!, end: end!, cut: false, number: 1 };
  const at = locateHit(xterm.buffer.active, hit, 0, lines);
  expect(at && `${at.start.x},${at.start.y}-${at.end.x},${at.end.y}`).toBe(expected);
});

test.each([
  ["trailing punctuation", ["(see https://a.test/x_(y).)"], ["https://a.test/x_(y)"]],
  [
    "an indent",
    ["● See https://a.test/a/very/long/path/t", "  hat?goes=on and more"],
    ["https://a.test/a/very/long/path/that?goes=on"],
  ],
  [
    "a frame",
    [
      "│ https://a.test/aaaa │",
      "│ bbbbbbbbbbbbbbbbbbb │",
      "│ cc                  │",
      "│ next                │",
    ],
    ["https://a.test/aaaabbbbbbbbbbbbbbbbbbbcc"],
  ],
  [
    "a narrower wrap",
    ["  https://a.test/login?client=12", "  34&state=x"],
    ["https://a.test/login?client=1234&state=x"],
  ],
  [
    "prose after a full row",
    ["│ https://a.test/aaaa │", "│ Press Enter now     │"],
    ["https://a.test/aaaa"],
  ],
  [
    "a label below",
    ["Repo: https://a.test/me/project/", "Description: 123"],
    ["https://a.test/me/project/"],
  ],
  ["a short row", ["https://a.test/x", "src/main.ts"], ["https://a.test/x"]],
  [
    "two in a list",
    ["│ https://a.test/1 │", "│ https://a.test/2 │"],
    ["https://a.test/1", "https://a.test/2"],
  ],
])("the URLs with %s", (_, rows, expected) => {
  const lines = rows.map((text) => ({ text, endColumn: text.length }));
  expect(findUrls(lines, 40).map(({ url }) => url)).toEqual(expected);
});

test.each([
  [1, "#a00"],
  [208, "rgb(255 135 0)"],
  [244, "rgb(128 128 128)"],
  ["#123456", "#123456"],
])("colour %s", (color, css) => {
  expect(cssColor(color, ["#000", "#a00"])).toBe(css);
});
