/** Tests the order, acknowledgement and dropping of queued output. */
import { afterEach, beforeEach, expect, test, vi } from "vitest";
import type { Snapshot } from "../../protocol/generated";
import { OutputQueue, OVERLOAD_BYTES, OVERLOAD_MS, PAUSE_MS } from "./outputQueue";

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
    window: { marks: [], has_older: false, around: null, gap: false },
  };
}

/** A queue whose emulator parses only when `parse` is called. */
function rig() {
  const log: string[] = [];
  const wire = { acked: 0, wants: 0 };
  let pending: (() => void) | null = null;
  const take = (kind: string) => (data: Uint8Array, done: () => void) => {
    log.push(`${kind} ${data.length > 20 ? "lots" : new TextDecoder().decode(data)}`);
    pending = done;
  };
  const queue = new OutputQueue({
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
  queue.attach(source);
  const parse = (steps = Infinity): void => {
    for (; pending && steps > 0; steps--) {
      const done = pending;
      pending = null;
      done();
    }
  };
  const open = (): void => {
    queue.snapshot(snapshot("open", 10, 0));
    log.length = 0;
  };
  const flood = (): void => {
    queue.data(new Uint8Array(2 * OVERLOAD_BYTES));
    vi.advanceTimersByTime(OVERLOAD_MS);
    parse();
  };
  return { queue, source, log, wire, parse, open, flood };
}

test("acknowledges each piece once it is parsed, a snapshot's too", () => {
  const { queue, log, wire, parse } = rig();
  queue.snapshot(snapshot("open", 10, 5));
  queue.data(bytes("sn"));
  queue.data(bytes("apslive"));
  queue.resized(SIZE);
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
  expect([wire.acked, queue.position?.offset]).toEqual([9, 15]);
});

test("cannot resume from half a snapshot", () => {
  const { queue, source } = rig();
  queue.snapshot(snapshot("open", 10, 5));
  queue.data(bytes("sn"));
  queue.attach(source);
  expect(queue.position).toBeNull();
});

test("parses what an ended stream left, without acknowledging it to the next", () => {
  const { queue, log, parse, open } = rig();
  open();
  queue.data(bytes("a"));
  queue.data(bytes("b"));
  const ack = vi.fn();
  queue.attach({ ack, wantSnapshot: vi.fn() });
  queue.data(bytes("cd"));
  parse();
  expect(log).toEqual(["append a", "append b", "append cd"]);
  expect(ack.mock.calls).toEqual([[2]]);
  expect(queue.position?.offset).toBe(14);
});

test.each([
  ["history", 12, ["append a", "append b", "begin seamless", "restored"]],
  ["history", 99, ["append a", "begin", "restored"]],
  ["skip", 99, ["append a", "begin", "restored"]],
] as const)("a %s snapshot at %i", (reason, offset, expected) => {
  const { queue, log, wire, parse, open } = rig();
  open();
  queue.data(bytes("a"));
  queue.data(bytes("b"));
  queue.snapshot(snapshot(reason, offset, 0));
  parse();
  expect([log, wire.acked]).toEqual([expected, 2]);
});

test("a burst that is parsed in time is not skipped", () => {
  const { queue, wire, parse, open } = rig();
  open();
  queue.data(new Uint8Array(8 * OVERLOAD_BYTES));
  parse();
  expect(wire).toEqual({ acked: 8 * OVERLOAD_BYTES, wants: 0 });
});

test("a flood is dropped, and after a pause replaced by a snapshot", () => {
  const { queue, log, wire, parse, open, flood } = rig();
  open();
  flood();
  queue.data(bytes("lost"));
  expect([wire.wants, queue.position]).toEqual([0, null]);
  expect(wire.acked).toBeLessThan(OVERLOAD_BYTES);
  vi.advanceTimersByTime(PAUSE_MS);
  expect(wire).toEqual({ acked: 2 * OVERLOAD_BYTES + 4, wants: 1 });
  queue.snapshot(snapshot("history", 10 + 2 * OVERLOAD_BYTES, 0));
  queue.data(bytes("$"));
  parse();
  expect(log).toEqual(["append lots", "begin", "restored", "append $"]);
});

test("input ends the pause at once", () => {
  const { queue, wire, open, flood } = rig();
  open();
  flood();
  queue.typed();
  expect(wire).toEqual({ acked: 2 * OVERLOAD_BYTES, wants: 1 });
});

test("a snapshot that waits behind a flood serves as the skip", () => {
  const { queue, log, wire, parse, open } = rig();
  open();
  queue.data(new Uint8Array(2 * OVERLOAD_BYTES));
  queue.snapshot(snapshot("history", 10 + 2 * OVERLOAD_BYTES, 0));
  vi.advanceTimersByTime(OVERLOAD_MS);
  parse();
  expect(log).toEqual(["append lots", "begin", "restored"]);
  expect(wire).toEqual({ acked: 2 * OVERLOAD_BYTES, wants: 0 });
});

test("a background view takes output in batches, and all of it when shown", () => {
  const { queue, log, parse, open } = rig();
  open();
  queue.batch(250);
  queue.data(bytes("a"));
  vi.advanceTimersByTime(249);
  expect(log).toEqual([]);
  vi.advanceTimersByTime(1);
  parse();
  queue.data(bytes("b"));
  expect(log).toEqual(["append a"]);
  queue.batch(0);
  expect(log).toEqual(["append a", "append b"]);
});
