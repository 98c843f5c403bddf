import { afterEach, beforeEach, expect, test, vi } from "vitest";
import type { Snapshot } from "../../protocol/generated";
import { Feed, OVERLOAD_BYTES, OVERLOAD_MS, REST_MS } from "./feed";

beforeEach(() => void vi.useFakeTimers());
afterEach(() => void vi.useRealTimers());

const SIZE = { cols: 80, rows: 24 };
const bytes = (text: string) => new TextEncoder().encode(text);

function snapshot(reason: Snapshot["reason"], offset: number, length: number): Snapshot {
  const history = { history: 0, history_total: 0, history_limit: 0 };
  return {
    type: "snapshot",
    reason,
    position: { run: "r", offset },
    size: SIZE,
    length,
    ...history,
  };
}

/** A feed whose emulator parses only when told to. */
function rig() {
  const log: string[] = [];
  const wire = { acked: 0, wants: 0 };
  let pending: (() => void) | null = null;
  const take = (kind: string) => (data: Uint8Array, done: () => void) => {
    log.push(`${kind} ${data.length > 20 ? "lots" : new TextDecoder().decode(data)}`);
    pending = done;
  };
  const feed = new Feed({
    begin: (_, seamless) => log.push(seamless ? "begin seamless" : "begin"),
    restore: take("restore"),
    restored: () => log.push("restored"),
    append: take("append"),
    resize: (_, done) => take("resize")(bytes("now"), done),
  });
  const source = {
    ack: (count: number) => (wire.acked += count),
    wantSnapshot: () => wire.wants++,
  };
  feed.attach(source);
  const parse = (steps = Infinity): void => {
    for (; pending && steps > 0; steps--) {
      const done = pending;
      pending = null;
      done();
    }
  };
  const open = (): void => {
    feed.snapshot(snapshot("open", 10, 0));
    log.length = 0;
  };
  const flood = (): void => {
    feed.data(new Uint8Array(2 * OVERLOAD_BYTES));
    vi.advanceTimersByTime(OVERLOAD_MS);
    parse();
  };
  return { feed, source, log, wire, parse, open, flood };
}

test("acknowledges each piece once it is parsed, a snapshot's too", () => {
  const { feed, log, wire, parse } = rig();
  feed.snapshot(snapshot("open", 10, 5));
  feed.data(bytes("sn"));
  feed.data(bytes("apslive"));
  feed.resized(SIZE);
  expect(wire.acked).toBe(0);
  parse(1);
  expect(wire.acked).toBe(2);
  parse();
  expect(log).toEqual([
    "begin",
    "restore sn",
    "restore aps",
    "restored",
    "append live",
    "resize now",
  ]);
  expect([wire.acked, feed.position?.offset]).toEqual([9, 15]);
});

test("cannot resume from half a snapshot", () => {
  const { feed, source } = rig();
  feed.snapshot(snapshot("open", 10, 5));
  feed.data(bytes("sn"));
  feed.attach(source);
  expect(feed.position).toBeNull();
});

test("parses what an ended stream left, without acknowledging it to the next", () => {
  const { feed, log, parse, open } = rig();
  open();
  feed.data(bytes("a"));
  feed.data(bytes("b"));
  const ack = vi.fn();
  feed.attach({ ack, wantSnapshot: vi.fn() });
  feed.data(bytes("cd"));
  parse();
  expect(log).toEqual(["append a", "append b", "append cd"]);
  expect(ack.mock.calls).toEqual([[2]]);
  expect(feed.position?.offset).toBe(14);
});

test.each([
  ["history", 12, ["append a", "append b", "begin seamless", "restored"]],
  ["history", 99, ["append a", "begin", "restored"]],
  ["skip", 99, ["append a", "begin", "restored"]],
] as const)("a %s snapshot at %i", (reason, offset, expected) => {
  const { feed, log, wire, parse, open } = rig();
  open();
  feed.data(bytes("a"));
  feed.data(bytes("b"));
  feed.snapshot(snapshot(reason, offset, 0));
  parse();
  expect([log, wire.acked]).toEqual([expected, 2]);
});

test("a burst that is parsed in time is not skipped", () => {
  const { feed, wire, parse, open } = rig();
  open();
  feed.data(new Uint8Array(8 * OVERLOAD_BYTES));
  parse();
  expect(wire).toEqual({ acked: 8 * OVERLOAD_BYTES, wants: 0 });
});

test("a flood is dropped, and after a rest replaced by a snapshot", () => {
  const { feed, log, wire, parse, open, flood } = rig();
  open();
  flood();
  feed.data(bytes("lost"));
  expect([wire.wants, feed.position]).toEqual([0, null]);
  expect(wire.acked).toBeLessThan(OVERLOAD_BYTES);
  vi.advanceTimersByTime(REST_MS);
  expect(wire).toEqual({ acked: 2 * OVERLOAD_BYTES + 4, wants: 1 });
  feed.snapshot(snapshot("history", 10 + 2 * OVERLOAD_BYTES, 0));
  feed.data(bytes("$"));
  parse();
  expect(log).toEqual(["append lots", "begin", "restored", "append $"]);
});

test("input ends the rest at once", () => {
  const { feed, wire, open, flood } = rig();
  open();
  flood();
  feed.typed();
  expect(wire).toEqual({ acked: 2 * OVERLOAD_BYTES, wants: 1 });
});

test("a snapshot that waits behind a flood serves as the skip", () => {
  const { feed, log, wire, parse, open } = rig();
  open();
  feed.data(new Uint8Array(2 * OVERLOAD_BYTES));
  feed.snapshot(snapshot("history", 10 + 2 * OVERLOAD_BYTES, 0));
  vi.advanceTimersByTime(OVERLOAD_MS);
  parse();
  expect(log).toEqual(["append lots", "begin", "restored"]);
  expect(wire).toEqual({ acked: 2 * OVERLOAD_BYTES, wants: 0 });
});

test("a background view takes output in batches, and all of it when shown", () => {
  const { feed, log, parse, open } = rig();
  open();
  feed.batch(250);
  feed.data(bytes("a"));
  vi.advanceTimersByTime(249);
  expect(log).toEqual([]);
  vi.advanceTimersByTime(1);
  parse();
  feed.data(bytes("b"));
  expect(log).toEqual(["append a"]);
  feed.batch(0);
  expect(log).toEqual(["append a", "append b"]);
});
