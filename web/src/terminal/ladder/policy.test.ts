/** Tests which rung each view gets, when it is trimmed, and which views get WebGL. */
import { describe, expect, test } from "vitest";
import { DEFAULT_SETTINGS, type LadderSettings } from "../../protocol/generated";
import { decide, type Rung, type ViewState } from "./policy";

const NOW = 100_000;
const DAY = 86_400;

/** A view that was hidden so many seconds ago, in a tab of its own. */
function view(hiddenFor: number | null, rest: Partial<ViewState> = {}): ViewState {
  return {
    tab: `tab ${hiddenFor}`,
    worktree: null,
    project: null,
    placement: "tab",
    hiddenSince: hiddenFor === null ? null : NOW - hiddenFor,
    hiddenBytes: 0,
    focused: false,
    focusedAt: 0,
    floating: false,
    previewed: false,
    starting: false,
    sending: false,
    unreachable: false,
    reading: false,
    alternate: false,
    ...rest,
  };
}

function decisions(views: ViewState[], settings: Partial<LadderSettings> = {}, now = NOW) {
  return decide(views, { ...DEFAULT_SETTINGS.ladder, ...settings }, now);
}

const HERE = { worktree: "a/main", project: "a" };
/** A view on screen, and one in the tab and worktree that the user last left. */
const OTHERS = [
  view(null, { ...HERE, tab: "shown" }),
  view(1, { worktree: "a/last", project: "a" }),
];
const tabs = (count: number) => Array.from({ length: count }, (_, i) => view(2 + i));
const worktrees = (count: number) =>
  Array.from({ length: count }, (_, i) => view(2 + i, { worktree: `a/${i}`, project: "a" }));
const OVER_BUDGET = DEFAULT_SETTINGS.ladder.hidden_budget_bytes + 1;
const COLD = { warm_tabs: 0 };

describe("the rung of a view", () => {
  test.each<[string, ViewState, Rung, Partial<LadderSettings>?, ViewState[]?]>([
    ["with the keyboard", view(null, { focused: true }), "focused"],
    ["on screen", view(null), "visible"],
    ["after a quick switch", view(1.9), "visible"],
    ["hidden for 2 s", view(2), "background"],
    ["hidden, though it has the page's focus", view(5, { focused: true }), "background"],
    ["cold, before 30 s", view(29.9), "background", COLD],
    ["cold, at 30 s", view(30), "parked", COLD],
    ["in the 12th warm tab", view(60), "background", {}, tabs(11)],
    ["in the 13th", view(60), "parked", {}, tabs(12)],
    ["in the 8th warm worktree", view(60, { worktree: "a/x" }), "background", {}, worktrees(7)],
    ["in the 9th", view(60, { worktree: "a/x" }), "parked", {}, worktrees(8)],
    ["in the worktree on screen", view(60, HERE), "background", {}, worktrees(8)],
    ["warm, before 15 min", view(899), "background"],
    ["warm, at 15 min", view(900), "parked"],
    ["a tile, before 10 min", view(599, { placement: "tile" }), "background"],
    ["a tile, at 10 min", view(600, { placement: "tile" }), "parked"],
    ["in a project left, before 5 min", view(299, { project: "b" }), "background"],
    ["in a project left, at 5 min", view(300, { project: "b" }), "parked"],
    ["in the project on screen, at 5 min", view(300, HERE), "background"],
    ["a second pane of the tab last left", view(DAY, { tab: "tab 1" }), "background", COLD],
    ["in the worktree last left", view(DAY, { worktree: "a/last" }), "background", COLD],
    ["the same, switched off", view(DAY, { tab: "tab 1" }), "parked", { keep_last_left: false }],
    ["a pane behind a zoomed one", view(900, { tab: "shown" }), "parked"],
    ["within its byte budget", view(5, { hiddenBytes: OVER_BUDGET - 1 }), "background"],
    ["over it", view(0.1, { hiddenBytes: OVER_BUDGET }), "parked"],
    ["over it, but on screen", view(null, { hiddenBytes: OVER_BUDGET }), "visible"],
    ["with no budget", view(5, { hiddenBytes: 1e12 }), "background", { hidden_budget_bytes: 0 }],
    ["background timer off", view(20), "visible", { background_after_seconds: 0 }],
    ["it parks all the same", view(30), "parked", { ...COLD, background_after_seconds: -1 }],
    ["parking timer off", view(DAY), "background", { ...COLD, park_after_seconds: 0 }],
    ["warm timer off", view(DAY), "background", { warm_seconds: -1 }],
    ["tile timer off", view(DAY, { placement: "tile" }), "background", { warm_tile_seconds: 0 }],
    ["project timer off", view(899, { project: "b" }), "background", { warm_project_seconds: 0 }],
  ])("%s", (_, subject, rung, settings = {}, between = []) => {
    expect(decisions([subject, ...OTHERS, ...between], settings)[0]!.rung).toBe(rung);
  });

  test.each<[string, Partial<ViewState>, Partial<LadderSettings>?]>([
    ["parking is off", {}, { parking: false }],
    ["it floats", { floating: true }],
    ["it is shown in a preview", { previewed: true }],
    ["it is still starting", { starting: true }],
    ["it is still sending input", { sending: true }],
    ["its host is unreachable", { unreachable: true }],
    ["it is scrolled up or has a selection", { reading: true }],
  ])("is never parked when %s", (why, state, settings = {}) => {
    const subject = view(DAY, { hiddenBytes: OVER_BUDGET, ...state });
    const [decision] = decisions([subject, ...OTHERS], { ...COLD, ...settings });
    expect(decision).toMatchObject({ rung: "background", why, until: Infinity });
  });

  test("does not take a hidden page for a project that was left", () => {
    const views = [view(400, HERE), view(1, { worktree: "a/last", project: "a" })];
    expect(decisions(views)[0]!.rung).toBe("background");
  });

  test("changes exactly when it says that it will", () => {
    const views = [view(0, { tab: "x" }), view(-1), ...OTHERS];
    const seen = [];
    for (let now = NOW; now < Infinity;) {
      const { rung, until } = decisions(views, {}, now)[0]!;
      if (until < Infinity) expect(decisions(views, {}, until - 0.001)[0]!.rung).toBe(rung);
      seen.push([now - NOW, rung]);
      now = until;
    }
    expect(seen.join(" ")).toBe("0,visible 2,background 900,parked");
  });
});

test.each<[string, ViewState, boolean]>([
  ["a background view", view(5), true],
  ["one just hidden", view(1), false],
  ["one on screen", view(null), false],
  ["one scrolled up or selected", view(5, { reading: true }), false],
  ["the alternate screen", view(5, { alternate: true }), false],
])("trimming %s", (_, subject, trim) => {
  expect(decisions([subject])[0]!.trim).toBe(trim);
});

test.each<[Partial<LadderSettings>, string]>([
  [{}, "focused recent old just-hidden"],
  [{ webgl_contexts: 2 }, "focused recent"],
  [{ webgl_contexts: 1 }, "focused"],
  [{ webgl: "off" }, ""],
])("WebGL with %o goes to: %s", (settings, expected) => {
  const views = [
    view(null, { tab: "focused", focused: true }),
    view(5, { tab: "background", focusedAt: 9 }),
    view(null, { tab: "recent", focusedAt: 2 }),
    view(null, { tab: "old", focusedAt: 1 }),
    view(1, { tab: "just-hidden", focusedAt: 8 }),
  ];
  const given = decisions(views, settings);
  const drawing = views.filter((_, i) => given[i]!.webgl).map(({ tab }) => tab);
  expect(drawing.join(" ")).toBe(expected);
});
