/** Keeps one WebSocket to the hub alive: signs in, reconnects, and notices a dead socket. */
import { signal, type ReadonlySignal } from "@preact/signals";
import { PROTOCOL_VERSION } from "../protocol/generated";
import { currentToken, isOutdated, isRefused, takeCode, TOKEN_KEY } from "./session";
import { LinkError, Wire } from "./wire";

export type ConnectionState = "connecting" | "online" | "offline" | "signed-out";

const FIRST_RETRY_MS = 100;
const LAST_RETRY_MS = 3000;
// A socket that is quiet for one beat is probed, and given up after this many. Counting beats,
// not time, keeps a page that was frozen or throttled from blaming the socket.
const BEAT_MS = 2500;
const DEAD_AFTER_BEATS = 3;

const state = signal<ConnectionState>("connecting");
/** `connecting` is only the first attempt. Calls wait during it, and fail at once while offline. */
export const connection: ReadonlySignal<ConnectionState> = state;

/** The hub has been upgraded, and a reload would bring another build of the app. */
export const outdated = signal(false);

let wire = greetingWire();
let wake = (): void => {};
let started = false;

export function currentWire(): Wire {
  return wire.wire;
}

/** Connect, and stay connected for the life of the page. */
export function start(): void {
  if (started) return;
  started = true;
  takeCode();
  addEventListener("hashchange", () => takeCode() && reconnectNow());
  addEventListener("storage", (event) => event.key === TOKEN_KEY && reconnectNow());
  addEventListener("online", reconnectNow);
  document.addEventListener("visibilitychange", () => document.hidden || reconnectNow());
  void keepConnected();
}

/** Cut short the wait before the next attempt. */
export function reconnectNow(): void {
  wake();
}

function greetingWire(): { wire: Wire; greeted: Promise<LinkError | null> } {
  const wire = new Wire();
  const greeted = new Promise<LinkError | null>((end) => {
    wire.open("hello", { protocol: PROTOCOL_VERSION }, { end });
  });
  return { wire, greeted };
}

async function keepConnected(): Promise<never> {
  let next = wire;
  for (let delay = FIRST_RETRY_MS; ; delay = Math.min(delay * 1.5, LAST_RETRY_MS)) {
    let signedOut = false;
    try {
      const token = await currentToken();
      if (token !== null && (await serve(token, next))) delay = FIRST_RETRY_MS;
      else signedOut = token === null || (await isRefused(token));
    } catch {
      // The hub is down, which is what the loop is for.
    }
    state.value = signedOut ? "signed-out" : "offline";
    next.wire.fail(
      signedOut
        ? new LinkError("forbidden", "This browser is not signed in. Run `moorage` to sign in.")
        : new LinkError("unreachable", "Moorage cannot be reached. Reconnecting…"),
    );
    await new Promise<void>((resolve) => {
      wake = resolve;
      if (!signedOut) setTimeout(resolve, delay);
    });
    next = greetingWire();
  }
}

/** Run one socket until it ends. True if the hub accepted it. */
function serve(token: string, next: typeof wire): Promise<boolean> {
  const url = `${location.protocol === "https:" ? "wss" : "ws"}://${location.host}/api/socket`;
  const socket = new WebSocket(url, ["moorage", `token.${token}`]);
  socket.binaryType = "arraybuffer";
  return new Promise((resolve) => {
    let accepted = false;
    let quietBeats = 0;
    const heart = setInterval(() => {
      if (++quietBeats > DEAD_AFTER_BEATS) end();
      else if (quietBeats === 2) next.wire.open("hello", { protocol: PROTOCOL_VERSION }, {});
    }, BEAT_MS);
    const end = (): void => {
      clearInterval(heart);
      socket.onopen = socket.onmessage = socket.onclose = null;
      socket.close();
      resolve(accepted);
    };
    socket.onclose = end;
    socket.onopen = () =>
      next.wire.attach((message) => socket.readyState === socket.OPEN && socket.send(message));
    socket.onmessage = (event: MessageEvent<ArrayBuffer>) => {
      quietBeats = 0;
      next.wire.receive(event.data);
    };
    void next.greeted.then(async (error) => {
      if (socket.readyState !== WebSocket.OPEN) return;
      const mayHaveUpgraded = error !== null || state.value !== "connecting";
      if (error) end();
      else {
        accepted = true;
        wire = next;
        state.value = "online";
      }
      // Comparing builds, not versions, cannot loop: the page that loads is the one served.
      if (mayHaveUpgraded && (await isOutdated())) outdated.value = true;
    });
  });
}
