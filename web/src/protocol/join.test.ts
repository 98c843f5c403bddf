import { expect, test } from "vitest";
import cases from "../../../tests/core/join_vectors.json";
import { DEFAULT_OBSERVED, type Authored, type Observed } from "./generated";
import { join } from "./join";

test.each(cases.vectors)("$name", (vector) => {
  const authored = { pr: null, state: "active", ...cases.authored, ...vector.authored } as Authored;
  const observed = { ...DEFAULT_OBSERVED, ...cases.observed } as Observed;
  const joined = join(authored, vector.observed === null ? undefined : observed, vector.saving);
  expect(joined).toMatchObject(vector.expect);
});
