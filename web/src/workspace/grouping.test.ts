import { expect, test } from "vitest";
import { rootsOf } from "./grouping";

test("a missing parent or a circle makes no child", () => {
  const parents = { a: "b", b: "a", c: "gone", d: "c", e: "d" };
  const roots = rootsOf(Object.entries(parents).map(([id, parent_id]) => ({ id, parent_id })));
  expect(Object.fromEntries(roots)).toEqual({ d: "c", e: "c" });
});
