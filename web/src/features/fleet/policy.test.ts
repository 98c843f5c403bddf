/** Checks the fleet's rows against the vectors that the Python client is checked against too. */
import { expect, test } from "vitest";
import vectors from "../../../../tests/fleet/row_vectors.json";
import { fleetRows, type FleetSources } from "./policy";

const { defaults, cases } = vectors;

test.each(Object.entries(cases) as [string, Record<string, object[]>][])("%s", (_, given) => {
  const filled = (kind: keyof typeof defaults) =>
    (given[kind] ?? []).map((fields) => ({ ...defaults[kind], ...fields }));
  const byPlace = (kind: keyof typeof defaults) =>
    new Map(filled(kind).map((each) => ["local:/w", each]));
  const sources = {
    terminals: filled("terminals"),
    runs: filled("runs"),
    worktrees: byPlace("worktrees"),
    pullRequests: byPlace("pull_requests"),
  };
  const rows = fleetRows(sources as unknown as FleetSources);
  expect(
    rows.map(({ id, group, state, title, detail }) => [id, group, state, title, detail]),
  ).toEqual(given.rows);
});
