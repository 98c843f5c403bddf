/** Typed calls and streams over the current connection. Every failure is a `LinkError`. */
import type { Calls, Streams } from "../protocol/generated";
import { currentMultiplexer } from "./connection";
import type { Channel, Handlers } from "./wire";

type Params<M extends keyof Calls> = Calls[M]["params"];
type Result<M extends keyof Calls> = Calls[M]["result"];

/** An open stream: `note`, `write`, `ack` and `cancel`. */
export type OpenStream<M extends keyof Streams> = Channel<Streams[M]["note"]>;

function begin<M extends keyof Calls>(
  method: M,
  params: Params<M>,
  signal?: AbortSignal,
  data?: (bytes: Uint8Array<ArrayBuffer>) => void,
): { channel: Channel; result: Promise<Result<M>> } {
  let channel!: Channel;
  const result = new Promise<Result<M>>((resolve, reject) => {
    const abort = (): void => {
      channel.cancel();
      reject(signal?.reason as Error);
    };
    const handlers: Handlers<never> = {
      data(bytes) {
        data?.(bytes);
        if (bytes.length > 0) channel.ack(bytes.length);
      },
      end(error, value) {
        signal?.removeEventListener("abort", abort);
        if (error) reject(error);
        else resolve(value as Result<M>);
      },
    };
    // A call that a stalled link held up must not act after the user has given up on it.
    channel = currentMultiplexer().open(method, params, handlers, true);
    if (signal?.aborted) abort();
    else signal?.addEventListener("abort", abort);
  });
  return { channel, result };
}

/** Aborting `signal` cancels the call, and rejects with the signal's reason. */
export function call<M extends keyof Calls>(
  method: M,
  params: Params<M>,
  signal?: AbortSignal,
): Promise<Result<M>> {
  return begin(method, params, signal).result;
}

/** A call that sends bytes after its parameters, such as an upload. */
export function callWithData<M extends keyof Calls>(
  method: M,
  params: Params<M>,
  data: Uint8Array,
  signal?: AbortSignal,
): Promise<Result<M>> {
  const { channel, result } = begin(method, params, signal);
  channel.write(data);
  channel.endData();
  return result;
}

/** A call that returns bytes as well as a result, such as a file's content. */
export async function callForData<M extends keyof Calls>(
  method: M,
  params: Params<M>,
  signal?: AbortSignal,
): Promise<{ result: Result<M>; data: Uint8Array<ArrayBuffer> }> {
  const chunks: Uint8Array<ArrayBuffer>[] = [];
  const result = await begin(method, params, signal, (bytes) => chunks.push(bytes)).result;
  return { result, data: new Uint8Array(await new Blob(chunks).arrayBuffer()) };
}

/** A stream ends with `unreachable` when the connection drops; reopening is up to the caller. */
export function stream<M extends keyof Streams>(
  method: M,
  params: Streams[M]["params"],
  handlers: Handlers<Streams[M]["item"]>,
): OpenStream<M> {
  return currentMultiplexer().open(method, params, handlers);
}
