/**
 * Queues a view's output between its stream and its emulator. It writes one step at a time, in
 * order, acknowledges bytes once they are parsed, and drops a backlog in favour of a snapshot.
 */
import type { Position, Size, Snapshot } from "../../protocol/generated";

// A step is never interrupted, so this bounds how long the page can go without a frame.
const STEP_BYTES = 16 << 10;
// A backlog this large and this old is dropped and replaced by a snapshot. With lower limits, short
// bursts would rebuild the view. With higher ones, the effect of Ctrl-C would show late.
export const OVERLOAD_BYTES = 96 << 10;
export const OVERLOAD_MS = 80;
// The pause before asking for that snapshot. Nothing is acknowledged during it, so the hub stops
// sending and a flood costs neither side anything.
export const PAUSE_MS = 120;
export const HIDDEN_PAUSE_MS = 2000;
// For this long after input there is no pause, so that the input's effect shows at once.
const NO_PAUSE_AFTER_INPUT_MS = 500;

/** Where output goes. After a call that takes `done`, no other is made until `done` is called. */
export interface OutputSink {
  /** A snapshot follows. It is `seamless` if no output was skipped before it. */
  begin(snapshot: Snapshot, seamless: boolean): void;
  restore(bytes: Uint8Array, done: () => void): void;
  restored(): void;
  append(bytes: Uint8Array, done: () => void): void;
  resize(size: Size, done: () => void): void;
}

export interface OutputSource {
  ack(count: number): void;
  wantSnapshot(): void;
}

type Step =
  | { kind: "begin"; snapshot: Snapshot; seamless: boolean }
  | { kind: "restored" }
  | { kind: "resize"; size: Size }
  | { kind: "restore" | "append"; bytes: Uint8Array; source: OutputSource; at: number };

export class OutputQueue {
  /** The total bytes of live output received. Snapshots do not count. */
  received = 0;
  private source: OutputSource | null = null;
  private steps: Step[] = [];
  private backlog = 0;
  private busy = false;
  private streamPosition: Position | null = null;
  private snapshotLeft = 0;
  /** While output is being dropped, how many of those bytes are not yet acknowledged. Else null. */
  private dropped: number | null = null;
  private restoredAt = 0;
  private typedAt = -Infinity;
  private batchMs = 0;
  private batchTimer: ReturnType<typeof setTimeout> | undefined;
  private pauseTimer: ReturnType<typeof setTimeout> | undefined;

  constructor(private readonly sink: OutputSink) {}

  /** The position that a new stream can resume from, or null if it must start with a snapshot. */
  get position(): Position | null {
    return this.snapshotLeft > 0 || this.dropped !== null ? null : this.streamPosition;
  }

  /** Switches to a new stream, which was opened at `position`. */
  attach(source: OutputSource): void {
    this.streamPosition = this.position;
    this.source = source;
    this.snapshotLeft = 0;
    this.stopDropping();
  }

  snapshot(snapshot: Snapshot): void {
    const seamless =
      snapshot.reason === "history" && samePosition(this.position, snapshot.position);
    if (!seamless) this.discard();
    this.acknowledgeDropped();
    this.stopDropping();
    this.streamPosition = snapshot.position;
    this.snapshotLeft = snapshot.length;
    this.steps.push({ kind: "begin", snapshot, seamless });
    if (snapshot.length === 0) this.steps.push({ kind: "restored" });
    this.pump();
  }

  data(bytes: Uint8Array): void {
    if (this.snapshotLeft > 0) {
      const piece = bytes.subarray(0, this.snapshotLeft);
      this.enqueue("restore", piece);
      this.snapshotLeft -= piece.length;
      if (this.snapshotLeft === 0) this.steps.push({ kind: "restored" });
      this.pump();
      bytes = bytes.subarray(piece.length);
    }
    if (bytes.length === 0) return;
    this.received += bytes.length;
    if (this.dropped !== null) {
      this.dropped += bytes.length;
      if (this.pauseTimer === undefined) this.acknowledgeDropped();
      return;
    }
    this.advance(bytes.length);
    this.backlog += bytes.length;
    this.enqueue("append", bytes);
    this.pumpSoon();
  }

  resized(size: Size): void {
    if (this.dropped !== null) return;
    this.advance(1);
    this.steps.push({ kind: "resize", size });
    this.pumpSoon();
  }

  /**
   * Writes live output only once in this many milliseconds. With 0, it is written as it arrives.
   */
  batch(ms: number): void {
    if (ms === this.batchMs) return;
    this.batchMs = ms;
    this.endPause();
    this.pump();
  }

  typed(): void {
    this.typedAt = performance.now();
    this.endPause();
  }

  dispose(): void {
    this.steps = [];
    clearTimeout(this.batchTimer);
    this.stopDropping();
  }

  private advance(count: number): void {
    if (this.streamPosition)
      this.streamPosition = { ...this.streamPosition, offset: this.streamPosition.offset + count };
  }

  private enqueue(kind: "restore" | "append", bytes: Uint8Array): void {
    const at = performance.now();
    for (let start = 0; this.source && start < bytes.length; start += STEP_BYTES) {
      this.steps.push({
        kind,
        bytes: bytes.subarray(start, start + STEP_BYTES),
        source: this.source,
        at,
      });
    }
  }

  private pumpSoon(): void {
    if (this.batchMs <= 0) this.pump();
    else this.batchTimer ??= setTimeout(() => this.pump(), this.batchMs);
  }

  private pump(): void {
    clearTimeout(this.batchTimer);
    this.batchTimer = undefined;
    while (!this.busy) {
      const step = this.steps[0];
      if (!step) return;
      if (step.kind === "append" && this.overloaded(step.at)) return this.dropBacklog();
      this.steps.shift();
      this.runStep(step);
    }
  }

  private runStep(step: Step): void {
    if (step.kind === "begin") return this.sink.begin(step.snapshot, step.seamless);
    if (step.kind === "restored") {
      this.restoredAt = performance.now();
      return this.sink.restored();
    }
    this.busy = true;
    const done = (): void => {
      this.busy = false;
      if (step.kind !== "resize") step.source.ack(step.bytes.length);
      this.pump();
    };
    if (step.kind === "resize") return this.sink.resize(step.size, done);
    if (step.kind === "append") this.backlog -= step.bytes.length;
    this.sink[step.kind](step.bytes, done);
  }

  private overloaded(arrivedAt: number): boolean {
    const waited = performance.now() - Math.max(arrivedAt + this.batchMs, this.restoredAt);
    return this.backlog >= OVERLOAD_BYTES && waited >= OVERLOAD_MS;
  }

  /**
   * Drops the backlog. If a snapshot is queued, skips to it. Otherwise asks for one after a pause.
   */
  private dropBacklog(): void {
    const next = this.steps.findLastIndex((step) => step.kind === "begin");
    const begin = this.steps[next];
    this.discard(begin ? next : this.steps.length);
    if (begin?.kind === "begin") {
      begin.seamless = false;
      this.acknowledgeDropped();
      this.stopDropping();
      return this.pump();
    }
    const justTyped = performance.now() - this.typedAt < NO_PAUSE_AFTER_INPUT_MS;
    const ms = justTyped ? 0 : this.batchMs > 0 ? HIDDEN_PAUSE_MS : PAUSE_MS;
    this.pauseTimer = setTimeout(() => this.endPause(), ms);
  }

  private endPause(): void {
    if (this.pauseTimer === undefined) return;
    clearTimeout(this.pauseTimer);
    this.pauseTimer = undefined;
    this.source?.wantSnapshot();
    this.acknowledgeDropped();
  }

  private discard(count = this.steps.length): void {
    this.dropped ??= 0;
    for (const step of this.steps.splice(0, count)) {
      if (step.kind === "append") this.backlog -= step.bytes.length;
      if ("bytes" in step && step.source === this.source) this.dropped += step.bytes.length;
    }
  }

  private acknowledgeDropped(): void {
    if (!this.dropped) return;
    this.source?.ack(this.dropped);
    this.dropped = 0;
  }

  private stopDropping(): void {
    clearTimeout(this.pauseTimer);
    this.pauseTimer = undefined;
    this.dropped = null;
  }
}

function samePosition(a: Position | null, b: Position): boolean {
  return a?.run === b.run && a.offset === b.offset;
}
