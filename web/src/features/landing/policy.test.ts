import { expect, test } from "vitest";
import type { Invocation, WorktreeState } from "../../protocol/generated";
import { candidatesOf } from "./policy";

const state = (path: string, changed_count = 1) =>
  ({ location: "local", path, branch: path, base: "main", changed_count }) as WorktreeState;

function suggested(...runs: Partial<Invocation>[]): string[] {
  const whole = runs.map((run, index) => {
    const usual = { location: "local", worktree: `w${index}`, started_at: index, group: null };
    return { ...usual, reviewed: true, kept: null, ...run } as Invocation;
  });
  const states = [state("by-hand"), ...whole.map(({ worktree }) => state(worktree!)).reverse()];
  return candidatesOf(states, whole).flatMap((each) => (each.suggested ? each.state.path : []));
}

test("reviewed runs are suggested, oldest first", () => {
  expect(suggested({}, { reviewed: false }, {})).toEqual(["w0", "w2"]);
});

test("of a fan-out, only one run is suggested, and none once one is kept", () => {
  expect(suggested({ group: "a" }, { group: "a" }, { group: "b" })).toEqual(["w0", "w2"]);
  expect(suggested({ group: "a" }, { group: "a", kept: "merged into main" }, {})).toEqual(["w2"]);
});

test("a worktree with no changes or no base is not listed", () => {
  expect(candidatesOf([state("empty", 0), { ...state("main"), base: null }], [])).toEqual([]);
});
