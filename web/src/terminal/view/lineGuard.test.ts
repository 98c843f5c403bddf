import { expect, test } from "vitest";
import { LineGuard } from "./lineGuard";

// A `!` marks the moment at which the input before it is found to be lost.
test.each([
  ["a whole line passes", "ls\r", "ls\r"],
  ["the rest of a line needs a second Enter", "rm !x\r\r", "rm x\r"],
  ["a new line after a lost one passes", "rm\r!ls\r", "rm\rls\r"],
  ["an impatient Enter does not run a line's start", "rm\r!\r", "rm\r"],
  ["Ctrl+C begins again", "rm !\x03ls\r", "rm \x03ls\r"],
])("%s", (_, keys, allowed) => {
  const guard = new LineGuard();
  const passed = [...keys].filter((key) => (key === "!" ? guard.lost() : guard.allows(key)));
  expect(passed.join("")).toBe(allowed);
});
