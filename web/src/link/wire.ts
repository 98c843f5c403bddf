/** The wire protocol: frames and flow control for the calls on one connection. It has no socket. */
import {
  DATA_CHUNK_BYTES,
  DATA_WINDOW_BYTES,
  FRAME_KIND,
  type Failure,
} from "../protocol/generated";

const HEADER_BYTES = 5;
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

type SendFrame = (kind: number, payload: Uint8Array) => void;

/** One open call. After its end, every method does nothing. */
export class Channel<Note = unknown> {
  private unsent: Uint8Array[] = [];
  private unacked = 0;

  constructor(
    private readonly send: SendFrame,
    private readonly forget: () => void,
  ) {}

  note(note: Note): void {
    this.send(FRAME_KIND.ITEM, encoder.encode(JSON.stringify(note)));
  }

  /** Sends bytes of any length as DATA frames, no faster than the other end acknowledges them. */
  write(bytes: Uint8Array): void {
    for (let start = 0; start < bytes.length; start += DATA_CHUNK_BYTES) {
      this.unsent.push(bytes.subarray(start, start + DATA_CHUNK_BYTES));
    }
    this.acknowledged(0);
  }

  endData(): void {
    this.unsent.push(new Uint8Array());
    this.acknowledged(0);
  }

  /** How many written bytes the other end has not acknowledged yet. */
  get backlog(): number {
    return this.unsent.reduce((sum, chunk) => sum + chunk.length, this.unacked);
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
      const chunk = this.unsent.shift();
      if (!chunk) return;
      this.unacked += chunk.length;
      this.send(FRAME_KIND.DATA, chunk);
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

  open(method: string, params: object, handlers: Handlers<never>): Channel {
    const number = ++this.lastNumber;
    const channel = new Channel(
      (kind, payload) => this.calls.has(number) && this.send(kind, number, payload),
      () => this.calls.delete(number),
    );
    this.calls.set(number, { channel, handlers });
    const { failure } = this;
    if (failure) queueMicrotask(() => this.finish(number, failure, null));
    this.send(FRAME_KIND.CALL, number, encoder.encode(JSON.stringify({ method, ...params })));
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

  private send(kind: number, number: number, payload: Uint8Array): void {
    if (this.failure) return;
    const message = new Uint8Array(HEADER_BYTES + payload.length);
    message[0] = kind;
    new DataView(message.buffer).setUint32(1, number);
    message.set(payload, HEADER_BYTES);
    if (this.transmit) this.transmit(message);
    else this.waiting.push(message);
  }
}
