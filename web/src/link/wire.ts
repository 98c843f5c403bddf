/** The wire protocol: frames and flow control for the calls on one connection. It has no socket. */
import {
  DATA_CHUNK_BYTES,
  DATA_WINDOW_BYTES,
  FRAME_KIND,
  PROTOCOL_VERSION,
  type Failure,
  type Greeting,
} from "../protocol/generated";
import { ServerClock } from "./serverClock";

const HEADER_BYTES = 5;
// Clocks drift, so input that is sent this long after the last greeting asks for another.
const RESYNC_SECONDS = 5;
// The wall clock, because `performance.now` stops while some machines are suspended.
const seconds = (): number => Date.now() / 1000;
const encoder = new TextEncoder();
const decoder = new TextDecoder();

/** A failed call. Its message says what went wrong and what to do, and can be shown as it is. */
export class LinkError extends Error {
  constructor(
    readonly code: Failure["code"],
    message: string,
    /** Set for some failures, such as `folder_missing`. Match this or `code`, never the message. */
    override readonly cause: Failure["cause"] = null,
  ) {
    super(message);
    this.name = "LinkError";
  }
}

/** The message of anything that was thrown, unchanged. */
export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}

export interface Handlers<Item> {
  item?(item: Item): void;
  /** Call `ack` once the bytes are consumed. */
  data?(bytes: Uint8Array<ArrayBuffer>): void;
  /** Called once, unless the caller cancels. */
  end?(error: LinkError | null, result: unknown): void;
}

type SendFrame = (kind: number, payload: Uint8Array, expires?: boolean) => void;

/** One open call. After its end, every method does nothing. */
export class Channel<Note = unknown> {
  private unsent: { chunk: Uint8Array; expires: boolean }[] = [];
  private unacked = 0;

  constructor(
    private readonly send: SendFrame,
    private readonly forget: () => void,
  ) {}

  note(note: Note): void {
    this.send(FRAME_KIND.ITEM, encoder.encode(JSON.stringify(note)));
  }

  /**
   * Sends bytes of any length as DATA frames, no faster than the other end acknowledges them. With
   * `expires`, they are dropped and the call fails if the first of them arrives late.
   */
  write(bytes: Uint8Array, expires = false): void {
    for (let start = 0; start < bytes.length; start += DATA_CHUNK_BYTES) {
      const chunk = bytes.subarray(start, start + DATA_CHUNK_BYTES);
      this.unsent.push({ chunk, expires: expires && start === 0 });
    }
    this.acknowledged(0);
  }

  endData(): void {
    this.unsent.push({ chunk: new Uint8Array(), expires: false });
    this.acknowledged(0);
  }

  /** How many written bytes the other end has not acknowledged yet. */
  get backlog(): number {
    return this.unsent.reduce((sum, { chunk }) => sum + chunk.length, this.unacked);
  }

  ack(count: number): void {
    const payload = new Uint8Array(4);
    new DataView(payload.buffer).setUint32(0, count);
    this.send(FRAME_KIND.ACK, payload);
  }

  cancel(): void {
    this.send(FRAME_KIND.CANCEL, new Uint8Array());
    this.forget();
  }

  acknowledged(count: number): void {
    this.unacked -= count;
    while (this.unacked < DATA_WINDOW_BYTES) {
      const next = this.unsent.shift();
      if (!next) return;
      this.unacked += next.chunk.length;
      this.send(FRAME_KIND.DATA, next.chunk, next.expires);
    }
  }
}

type Message = Uint8Array<ArrayBuffer>;

/** The calls on one connection. Frames sent before there is a socket are queued until `attach`. */
export class Multiplexer {
  private readonly calls = new Map<number, { channel: Channel; handlers: Handlers<never> }>();
  private lastNumber = 0;
  private waiting: Message[] = [];
  private transmit: ((message: Message) => void) | null = null;
  private failure: LinkError | null = null;
  private readonly clock = new ServerClock();
  private greetedAt = 0;

  /** `lateSeconds` gives how long a frame that expires may take to arrive. 0 means no limit. */
  constructor(private readonly lateSeconds: () => number) {}

  /** Greets the hub, which also tells us its clock. */
  hello(end?: (error: LinkError | null) => void): void {
    const askedAt = (this.greetedAt = seconds());
    const greeted = (error: LinkError | null, result: unknown): void => {
      const clock = (result as Greeting | null)?.clock;
      if (clock) this.clock.observe(clock, askedAt, seconds());
      end?.(error);
    };
    this.open("hello", { protocol: PROTOCOL_VERSION }, { end: greeted });
  }

  /** With `expires`, the hub drops the call if it arrives late. */
  open(method: string, params: object, handlers: Handlers<never>, expires = false): Channel {
    const number = ++this.lastNumber;
    const channel = new Channel(
      (kind, payload, timed) => this.calls.has(number) && this.send(kind, number, payload, timed),
      () => this.calls.delete(number),
    );
    this.calls.set(number, { channel, handlers });
    const { failure } = this;
    if (failure) queueMicrotask(() => this.finish(number, failure, null));
    const payload = encoder.encode(JSON.stringify({ method, ...params }));
    this.send(FRAME_KIND.CALL, number, payload, expires);
    return channel;
  }

  attach(transmit: (message: Message) => void): void {
    this.transmit = transmit;
    for (const message of this.waiting.splice(0)) transmit(message);
  }

  receive(message: ArrayBuffer): void {
    const header = new DataView(message);
    const kind = header.getUint8(0);
    const number = header.getUint32(1);
    const call = this.calls.get(number);
    if (!call) return;
    const payload = new Uint8Array(message, HEADER_BYTES);
    if (kind === FRAME_KIND.DATA) return call.handlers.data?.(payload);
    if (kind === FRAME_KIND.ACK) return call.channel.acknowledged(header.getUint32(HEADER_BYTES));
    const value: unknown = JSON.parse(decoder.decode(payload));
    if (kind === FRAME_KIND.ITEM) call.handlers.item?.(value as never);
    else if (kind === FRAME_KIND.RESULT) this.finish(number, null, value);
    else if (kind === FRAME_KIND.ERROR) {
      const { code, message, cause } = value as Failure;
      this.finish(number, new LinkError(code, message, cause), null);
    }
  }

  /** Ends every open call, and every call opened later, with this error. */
  fail(error: LinkError): void {
    this.failure = error;
    this.waiting = [];
    for (const number of [...this.calls.keys()]) this.finish(number, error, null);
  }

  private finish(number: number, error: LinkError | null, result: unknown): void {
    const call = this.calls.get(number);
    this.calls.delete(number);
    call?.handlers.end?.(error, result);
  }

  private sendDeadline(number: number): void {
    const [now, limit] = [this.clock.at(seconds()), this.lateSeconds()];
    if (now === null || !limit) return;
    const payload = new Uint8Array(8);
    new DataView(payload.buffer).setFloat64(0, now + limit);
    this.send(FRAME_KIND.DEADLINE, number, payload);
    if (Math.abs(seconds() - this.greetedAt) > RESYNC_SECONDS) queueMicrotask(() => this.hello());
  }

  private send(kind: number, number: number, payload: Uint8Array, expires = false): void {
    if (this.failure) return;
    if (expires) this.sendDeadline(number);
    const message = new Uint8Array(HEADER_BYTES + payload.length);
    message[0] = kind;
    new DataView(message.buffer).setUint32(1, number);
    message.set(payload, HEADER_BYTES);
    if (this.transmit) this.transmit(message);
    else this.waiting.push(message);
  }
}
