/**
 * Keeps a view's stream open whenever the host can be reached, and resumes it where it left off.
 */
import { computed, signal } from "@preact/signals";
import { stream, type LinkError, type OpenStream } from "../../link";
import type { Size, Streams } from "../../protocol/generated";
import { whyUnreachable } from "../reachability";
import type { OutputQueue } from "./outputQueue";

const FIRST_RETRY_MS = 100;
const LAST_RETRY_MS = 5000;

type Note = Streams["terminal.view"]["note"];

export interface ViewStreamOwner {
  /** Called for each new stream, which must be sent the view's size and focus again. */
  opened(): void;
  closed(why: string): void;
  /** Gives the terminal's size, or null if a resumed stream found it unchanged. */
  sized(size: Size | null): void;
  refused(message: string): void;
  /** Input that had been sent was dropped on its way, or may have been. */
  lost(message: string): void;
  output(): void;
}

export class ViewStream {
  /** Why the last stream ended, until the next one has answered. */
  readonly failure = signal<string | null>(null);
  private channel: OpenStream<"terminal.view"> | null = null;
  private retryMs = FIRST_RETRY_MS;
  private retry: number | undefined;
  private readonly reachable = computed(() => whyUnreachable(this.id) === null);
  private unsubscribe = (): void => {};

  constructor(
    private readonly id: string,
    private readonly queue: OutputQueue,
    private readonly owner: ViewStreamOwner,
  ) {}

  get sending(): boolean {
    return (this.channel?.backlog ?? 0) > 0;
  }

  start(): void {
    this.unsubscribe = this.reachable.subscribe(() => this.open());
  }

  note(note: Note): void {
    this.channel?.note(note);
  }

  /**
   * Why input would be refused now, or null. Input is never kept for later, when it could do harm.
   */
  whyClosed(): string | null {
    return whyUnreachable(this.id) ?? (this.channel ? null : this.failure.peek());
  }

  write(bytes: Uint8Array): void {
    this.channel?.write(bytes, true);
    this.queue.typed();
  }

  dispose(): void {
    this.unsubscribe();
    clearTimeout(this.retry);
    this.channel?.cancel();
    this.channel = null;
  }

  private open(): void {
    if (this.channel || !this.reachable.peek()) return;
    clearTimeout(this.retry);
    const { queue } = this;
    const channel = stream(
      "terminal.view",
      { terminal: this.id, history: 0, resume: queue.position },
      {
        item: (item) => {
          this.retryMs = FIRST_RETRY_MS;
          this.failure.value = null;
          if (item.type === "input_refused") return this.owner.refused(item.message);
          if (item.type === "snapshot") queue.snapshot(item);
          if (item.type === "resized") queue.resized(item.size);
          this.owner.sized(item.type === "resumed" ? null : item.size);
        },
        data: (bytes) => {
          queue.data(bytes);
          this.owner.output();
        },
        end: (error) => this.ended(error),
      },
    );
    this.channel = channel;
    queue.attach({
      ack: (count) => channel.ack(count),
      wantSnapshot: () => channel.note({ type: "want_history", rows: 0, around: null }),
    });
    this.owner.opened();
  }

  private ended(error: LinkError | null): void {
    const why = error?.message ?? "The terminal's stream ended";
    if (error?.cause === "late_input") this.owner.lost(why);
    else if (this.sending) this.owner.lost("the link dropped, and the last of it may be lost");
    this.channel = null;
    this.failure.value = why;
    this.owner.closed(why);
    this.retry = window.setTimeout(() => this.open(), this.retryMs);
    this.retryMs = Math.min(this.retryMs * 2, LAST_RETRY_MS);
  }
}
