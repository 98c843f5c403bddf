import { expect, test } from "vitest";
import type { Message, Turn } from "../../protocol/generated";
import {
  closingQuestion,
  MAX_HELD_CHARS,
  MAX_HELD_MESSAGES,
  rowsOf,
  withEarlier,
  withLastPage,
  withMessages,
  type Excerpt,
} from "./policy";

const KINDS = { p: "prompt", r: "reply", t: "tool" } as const;

/** `p1` is a prompt whose position and time are 1. */
function message(id: string): Message {
  const position = Number(id.slice(1));
  return { kind: KINDS[id[0] as keyof typeof KINDS], id, position, at: position };
}

function page(ids: string, fields: Partial<Excerpt> = {}): Excerpt {
  const ends = { before: null, after: null, problem: null };
  const messages = ids.split(" ").map(message);
  return { agent: "a", session: "s", sessions: ["s"], messages, ...ends, ...fields };
}

const replies = (from: number, count: number) =>
  Array.from({ length: count }, (_, n) => `r${from + n}`).join(" ");
const idsOf = ({ messages }: Excerpt) => messages.map(({ id }) => id).join(" ");

test("a full excerpt lets go of the end that is not being read, and says where to read on", () => {
  const full = page(replies(10, MAX_HELD_MESSAGES), { before: 10 });
  const [next, last] = [message("r999"), 9 + MAX_HELD_MESSAGES];
  expect(withMessages(full, [next], "newest")).toMatchObject({ before: 11, after: null });
  expect(withMessages(full, [next], "oldest")).toMatchObject({ before: 10, after: last });
  const earlier = withEarlier(full, page("r8 r9", { after: 9 }));
  expect(earlier).toMatchObject({ before: null, after: last - 2 });
  expect(idsOf(earlier)).toBe(replies(8, MAX_HELD_MESSAGES));
  const huge = { ...next, text: "x".repeat(MAX_HELD_CHARS + 1) };
  expect(idsOf(withMessages(full, [huge], "newest"))).toBe("r999");
});

test.each([
  ["a reconnection keeps what is above", page("r3 r5", { before: 3 }), "p1 r2 r3 r5"],
  ["a gap starts again", page("r7 r8", { before: 7 }), "r7 r8"],
  ["a new conversation starts again", page("r3", { session: "new" }), "r3"],
])("%s", (_, last, ids) => {
  expect(idsOf(withLastPage(page("p1 r2 r3 r4"), last, "newest"))).toBe(ids);
});

const TURNS = [
  { number: 1, message: "p1", started_at: 1, ended_at: 9 },
  { number: 2, message: "p10", started_at: 10, ended_at: 19 },
] as Turn[];

test.each([
  ["each turn ends with its link", page("p1 r2 p10 r11"), "p1 r2 #1 p10 r11 #2"],
  ["a prompt in mid-turn ends nothing", page("p1 p2 r3 p20"), "p1 p2 r3 #1 p20"],
  ["a turn that began above", page("r2 p10", { before: 2, after: 10 }), "r2 #1 p10"],
  ["a few tool calls are all shown", page("t20 t21 t22"), "t20 t21 t22"],
  ["more are folded", page("t20 t21 t22 t23 r24"), "(3) t23 r24"],
  ["unless one was asked for", page("t97 t98 t99 t100"), "t97 t98 t99 t100"],
])("%s", (_, excerpt, expected) => {
  const names = rowsOf(excerpt, TURNS, new Set(["t98"])).map((row) => {
    if (row.kind === "turn") return `#${row.turn.number}`;
    return row.kind === "tools" ? `(${row.hidden.length})` : row.key;
  });
  expect(names.join(" ")).toBe(expected);
});

test.each([
  ["Done.\n\n**Shall I push?**\n", "**Shall I push?**"],
  ["Done.\nWhich one? Tell me.", "Which one? Tell me."],
  ["Why?\nSee https://example.com/?a=1", null],
])("the closing question of %j", (reply, question) => {
  expect(closingQuestion(reply)).toBe(question);
});
