/**
 * A view's output, from the wire to the emulator: one ordered queue, taken one step at a time and
 * acknowledged as it is parsed. It has no socket and no emulator of its own.
 */
import type { Position, Size, Snapshot } from "../../protocol/generated";

// A step is never interrupted, so this bounds how long the page can go without a frame.
const STEP_BYTES = 16 << 10;
// A backlog of this size and age is dropped for a snapshot. Lower, and bursts rebuild the view;
// higher, and Ctrl-C waits behind old output.
export const OVERLOAD_BYTES = 96 << 10;
export const OVERLOAD_MS = 80;
// The pause before asking for that snapshot, in which a flood costs page and hub nothing.
export const REST_MS = 120;
export const HIDDEN_REST_MS = 2000;
// Just after input there is no pause, so that what it did is seen at once.
const EAGER_MS = 500;

/** Where output goes. Each call that takes `done` ends before the next call is made. */
export interface Sink {
  /** A snapshot follows. If `seamless`, it shows the very place that the output has reached. */
  begin(snapshot: Snapshot, seamless: boolean): void;
  restore(bytes: Uint8Array, done: () => void): void;
  restored(): void;
  append(bytes: Uint8Array, done: () => void): void;
  resize(size: Size, done: () => void): void;
}

export interface Source {
  ack(count: number): void;
  wantSnapshot(): void;
}

type Step =
  | { kind: "begin"; snapshot: Snapshot; seamless: boolean }
  | { kind: "restored" }
  | { kind: "resize"; size: Size }
  | { kind: "restore" | "append"; bytes: Uint8Array; source: Source; at: number };

export class Feed {
  /** Live output received, in all. */
  received = 0;
  private source: Source | null = null;
  private steps: Step[] = [];
  private backlog = 0;
  private busy = false;
  private reached: Position | null = null;
  private snapshotLeft = 0;
  /** While output is being dropped: how much of it is not acknowledged yet. */
  private dropped: number | null = null;
  private restoredAt = 0;
  private typedAt = -Infinity;
  private batchMs = 0;
  private batchTimer: ReturnType<typeof setTimeout> | undefined;
  private restTimer: ReturnType<typeof setTimeout> | undefined;

  constructor(private readonly sink: Sink) {}

  /** Where a new stream can go on from. Null if only a snapshot will do. */
  get position(): Position | null {
    return this.snapshotLeft > 0 || this.dropped !== null ? null : this.reached;
  }

  /** Take output from a new stream, which was opened at `position`. */
  attach(source: Source): void {
    this.reached = this.position;
    this.source = source;
    this.snapshotLeft = 0;
    this.stopDropping();
  }

  snapshot(snapshot: Snapshot): void {
    const seamless = snapshot.reason === "history" && samePlace(this.position, snapshot.position);
    if (!seamless) this.discard();
    this.acknowledgeDropped();
    this.stopDropping();
    this.reached = snapshot.position;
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
      if (this.restTimer === undefined) this.acknowledgeDropped();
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

  /** Take appends only this often; 0 takes them as they come. */
  batch(ms: number): void {
    if (ms === this.batchMs) return;
    this.batchMs = ms;
    this.endRest();
    this.pump();
  }

  typed(): void {
    this.typedAt = performance.now();
    this.endRest();
  }

  dispose(): void {
    this.steps = [];
    clearTimeout(this.batchTimer);
    this.stopDropping();
  }

  private advance(count: number): void {
    if (this.reached) this.reached = { ...this.reached, offset: this.reached.offset + count };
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
      if (step.kind === "append" && this.overloaded(step.at)) return this.rest();
      this.steps.shift();
      this.take(step);
    }
  }

  private take(step: Step): void {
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

  /** Give up on the backlog. A snapshot that is queued behind it serves; else ask for one. */
  private rest(): void {
    const next = this.steps.findLastIndex((step) => step.kind === "begin");
    const begin = this.steps[next];
    this.discard(begin ? next : this.steps.length);
    if (begin?.kind === "begin") {
      begin.seamless = false;
      this.acknowledgeDropped();
      this.stopDropping();
      return this.pump();
    }
    const eager = performance.now() - this.typedAt < EAGER_MS;
    const ms = eager ? 0 : this.batchMs > 0 ? HIDDEN_REST_MS : REST_MS;
    this.restTimer = setTimeout(() => this.endRest(), ms);
  }

  private endRest(): void {
    if (this.restTimer === undefined) return;
    clearTimeout(this.restTimer);
    this.restTimer = undefined;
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
    clearTimeout(this.restTimer);
    this.restTimer = undefined;
    this.dropped = null;
  }
}

function samePlace(a: Position | null, b: Position): boolean {
  return a?.run === b.run && a.offset === b.offset;
}
