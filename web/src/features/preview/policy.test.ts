import { expect, test } from "vitest";
import { addressOf, localPage } from "./policy";

test.each([
  ["3000", "http://localhost:3000/"],
  [":8080/docs?a=1", "http://localhost:8080/docs?a=1"],
  [" 0.0.0.0:5173 ", "http://localhost:5173/"],
  ["HTTPS://[::1]:8443/#top", "https://localhost:8443/#top"],
])("%j is %s", (typed, address) => {
  expect(addressOf(localPage(typed)!)).toBe(address);
});

test.each(["", "0", "70000", "example.com:80", "localhost:80@example.com", "javascript:1"])(
  "%j is no local page",
  (typed) => expect(localPage(typed)).toBeNull(),
);
