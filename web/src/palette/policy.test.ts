import { expect, test } from "vitest";
import { rank } from "./policy";

const items = [
  { title: "New terminal with options" },
  { title: "New terminal" },
  { title: "Split right" },
  { title: "bash", detail: "shop · fix-cart" },
  { title: "Close terminal", keywords: "kill" },
  { title: "Cartography" },
];

test.each([
  ["the shorter title wins", "new term", ["New terminal", "New terminal with options"]],
  ["words come in any order", "RIGHT split", ["Split right"]],
  ["the starts of words are enough", "spri", ["Split right"]],
  ["a title beats a detail", "cart", ["Cartography", "bash"]],
  ["keywords count", "kill", ["Close terminal"]],
  ["scattered letters match nothing", "pig", []],
  ["it is no regex", ".*(", []],
])("%s", (_, query, expected) => {
  expect(rank([{ items }], query)[0]?.items.map(({ title }) => title) ?? []).toEqual(expected);
});

test("the section with the best match comes first", () => {
  const sections = [{ items: [{ title: "my split" }] }, { items }];
  expect(rank(sections, "split")[0]!.items[0]!.title).toBe("Split right");
  expect(rank(sections, " ")).toEqual(sections);
});
