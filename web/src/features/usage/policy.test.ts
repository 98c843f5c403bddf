import { expect, test } from "vitest";
import { compactCount, contextText, costText, daysUntil, windowName } from "./policy";

test.each([
  [null, false, ""],
  [0.001, false, "<$0.01"],
  [1234.5, true, "$1,234.50+"],
])("a cost of %s", (cost, cost_is_partial, shown) => {
  expect(costText({ cost, cost_is_partial })).toBe(shown);
});

test("counts, context and windows are short", () => {
  expect([999, 1234, 56_700_000].map(compactCount)).toEqual(["999", "1.23K", "56.7M"]);
  expect(contextText({ context_tokens: 50_000, context_window: 200_000 })).toBe("25% of 200K");
  expect(contextText({ context_tokens: 50_000, context_window: null })).toBe("50K");
  expect([300, 10_080].map(windowName)).toEqual(["5-hour limit", "7-day limit"]);
});

test("days run across the end of a month", () => {
  expect(daysUntil("2026-03-01", 3)).toEqual(["2026-02-27", "2026-02-28", "2026-03-01"]);
});
