import { expect, test } from "vitest";
import type { Terminal } from "../protocol/generated";
import { groupTerminals, placeName, type Place } from "../workspace/grouping";
import { buildRows, type SidebarRow } from "./policy";

let clock = 0;
const one = (id: string, fields: Partial<Terminal> = {}) =>
  ({ id, location: "local", created_at: ++clock, running: true, ...fields }) as Terminal;
const inRepo = (repo: string, branch: string) => {
  const worktree = branch === "main" ? repo : `${repo}-${branch}`;
  return { git: { repo, worktree, branch, dirty: false, ahead: 0, behind: 0, pr_hint: null } };
};

function nameOf(row: SidebarRow): string {
  if (row.kind === "host") return `@${row.location}`;
  if (row.kind === "project") return row.project.repo;
  if (row.kind === "terminal") return row.key;
  return row.group.place ? `[${placeName(row.group.place)}]` : "[]";
}

function rowsOf(terminals: Terminal[], options = {}, places: Place[] = []): SidebarRow[] {
  const usual = { hosts: ["local"], folded: new Set<string>(), filter: null };
  return buildRows(groupTerminals(terminals, places), { ...usual, ...options });
}
const drawn = (found: SidebarRow[]) =>
  found.map((row) => ".".repeat(row.depth) + nameOf(row)).join(" ");

const MIXED = [
  one("loose"),
  one("fix", inRepo("/shop", "fix")),
  one("top", inRepo("/shop", "main")),
  one("api", inRepo("/api", "main")),
];

test("projects go by name, the main worktree first, and loose terminals last", () => {
  expect(drawn(rowsOf(MIXED))).toBe("/api .[main] ..api /shop .[main] ..top .fix [] .loose");
});

test("with several hosts, this machine is first, and a host shows even while empty", () => {
  const terminals = [one("far", { location: "box", ...inRepo("/api", "main") }), one("near")];
  expect(drawn(rowsOf(terminals, { hosts: ["arm", "box", "local"] }))).toBe(
    "@local .[] ..near @box ./api ..[main] ...far @arm",
  );
});

test("a child follows its parent, wherever it has gone", () => {
  const terminals = [one("p"), one("q"), one("kid", { parent_id: "p", ...inRepo("/x", "main") })];
  expect(drawn(rowsOf(terminals))).toContain("[] .p ..kid .q");
});

test("an open folder shows while empty, and takes the terminals inside it", () => {
  const places = ["/docs", "/empty"].map((repo) => ({ location: "local", repo, worktree: repo }));
  const terminals = [one("in", { cwd: "/docs/a/b" }), one("out", { cwd: "/docs2" })];
  expect(drawn(rowsOf(terminals, {}, places))).toBe("/docs .in /empty [] .out");
});

test("a folded group hides its rows but counts them, and a filter looks inside it", () => {
  const folded = new Set([rowsOf(MIXED).find((row) => nameOf(row) === "/shop")!.key]);
  expect(drawn(rowsOf(MIXED, { folded }))).toBe("/api .[main] ..api /shop [] .loose");
  expect(rowsOf(MIXED, { folded })[3]).toMatchObject({ terminals: { length: 2 } });
  const filter = ({ id }: Terminal) => id === "fix";
  expect(drawn(rowsOf(MIXED, { folded, filter }))).toBe("/shop .fix");
});
