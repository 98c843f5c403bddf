import { expect, test } from "vitest";
import cases from "../../../tests/core/join_vectors.json";
import { UNOBSERVED, type Authored, type Observed } from "./generated";
import { join } from "./join";

// The vectors marked `saving` cover a join that only the hub makes.
test.each(cases.vectors.filter((vector) => !vector.saving))("$name", (vector) => {
  const authored = { pr: null, state: "active", ...cases.authored, ...vector.authored } as Authored;
  const observed = { ...UNOBSERVED, ...cases.observed } as Observed;
  const joined = join(authored, vector.observed === null ? undefined : observed);
  expect(joined).toMatchObject(vector.expect);
});
