/** Keeps one WebSocket to the hub alive: signs in, reconnects, and notices a dead socket. */
import { signal, type ReadonlySignal } from "@preact/signals";
import { currentToken, isOutdated, isRefused, takeCode, TOKEN_KEY } from "./session";
import { LinkError, Multiplexer } from "./wire";

export type ConnectionState = "connecting" | "online" | "offline" | "signed-out";

const FIRST_RETRY_MS = 100;
const MAX_RETRY_MS = 3000;
// A socket that was silent for a whole heartbeat is probed, and closed after `DEAD_AFTER_BEATS`.
// Beats are counted instead of time, so that a frozen or throttled page keeps a healthy socket.
const HEARTBEAT_MS = 2500;
const DEAD_AFTER_BEATS = 3;

const state = signal<ConnectionState>("connecting");
/** `connecting` is only the first attempt. Calls wait during it, and fail at once while offline. */
export const connection: ReadonlySignal<ConnectionState> = state;

/** The hub has been upgraded, and a reload would bring another build of the app. */
export const outdated = signal(false);

/** The setting `terminal.late_input_seconds`, which itself arrives over the connection. */
export const lateInputSeconds = signal(0);

/** One attempt to connect: its calls, and the outcome of its opening `hello` call. */
interface Attempt {
  calls: Multiplexer;
  greeted: Promise<LinkError | null>;
}

let current = newAttempt();
let endRetryDelay = (): void => {};
let started = false;

export function currentMultiplexer(): Multiplexer {
  return current.calls;
}

/** Connect, and stay connected for the life of the page. */
export function connect(): void {
  if (started) return;
  started = true;
  takeCode();
  addEventListener("hashchange", () => takeCode() && reconnectNow());
  addEventListener("storage", (event) => event.key === TOKEN_KEY && reconnectNow());
  addEventListener("online", reconnectNow);
  document.addEventListener("visibilitychange", () => document.hidden || reconnectNow());
  void keepConnected();
}

/** Skips the rest of the delay before the next attempt. */
export function reconnectNow(): void {
  endRetryDelay();
}

function newAttempt(): Attempt {
  const calls = new Multiplexer(() => lateInputSeconds.peek());
  const greeted = new Promise<LinkError | null>((end) => calls.hello(end));
  return { calls, greeted };
}

async function keepConnected(): Promise<never> {
  let next = current;
  for (let delay = FIRST_RETRY_MS; ; delay = Math.min(delay * 1.5, MAX_RETRY_MS)) {
    let signedOut = false;
    try {
      const token = await currentToken();
      if (token !== null && (await runSocket(token, next))) delay = FIRST_RETRY_MS;
      else signedOut = token === null || (await isRefused(token));
    } catch {
      // The hub is down. The loop tries again.
    }
    state.value = signedOut ? "signed-out" : "offline";
    next.calls.fail(
      signedOut
        ? new LinkError("forbidden", "This browser is not signed in. Run `moorage` to sign in.")
        : new LinkError("unreachable", "Moorage cannot be reached. Reconnecting…"),
    );
    await new Promise<void>((resolve) => {
      endRetryDelay = resolve;
      if (!signedOut) setTimeout(resolve, delay);
    });
    next = newAttempt();
  }
}

/** Runs one socket until it closes. Returns true if the hub accepted it. */
function runSocket(token: string, next: Attempt): Promise<boolean> {
  const url = `${location.protocol === "https:" ? "wss" : "ws"}://${location.host}/api/socket`;
  const socket = new WebSocket(url, ["moorage", `token.${token}`]);
  socket.binaryType = "arraybuffer";
  return new Promise((resolve) => {
    let accepted = false;
    let quietBeats = 0;
    const heartbeat = setInterval(() => {
      if (++quietBeats > DEAD_AFTER_BEATS) end();
      else if (quietBeats === 2) next.calls.hello();
    }, HEARTBEAT_MS);
    const end = (): void => {
      clearInterval(heartbeat);
      socket.onopen = socket.onmessage = socket.onclose = null;
      socket.close();
      resolve(accepted);
    };
    socket.onclose = end;
    socket.onopen = () =>
      next.calls.attach((message) => socket.readyState === socket.OPEN && socket.send(message));
    socket.onmessage = (event: MessageEvent<ArrayBuffer>) => {
      quietBeats = 0;
      next.calls.receive(event.data);
    };
    void next.greeted.then(async (error) => {
      if (socket.readyState !== WebSocket.OPEN) return;
      const mayHaveUpgraded = error !== null || state.value !== "connecting";
      if (error) end();
      else {
        accepted = true;
        current = next;
        state.value = "online";
      }
      // This compares builds, not versions. A reload fetches the served build, so it cannot loop.
      if (mayHaveUpgraded && (await isOutdated())) outdated.value = true;
    });
  });
}
