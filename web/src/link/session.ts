/**
 * This browser's token. It is obtained with a sign-in code, and kept in localStorage, not a URL.
 */
import { signal } from "@preact/signals";
import { PROTOCOL_VERSION, type Failure } from "../protocol/generated";

export const TOKEN_KEY = "moorage.token";
const REQUEST_TIMEOUT_MS = 10_000;

/** Why the last sign-in code was refused, if it was. */
export const signInError = signal<string | null>(null);

let code: string | null = null;

/** Removes the sign-in code from the URL, to keep it out of history. True if there was one. */
export function takeCode(): boolean {
  const fragment = new URLSearchParams(location.hash.slice(1));
  if (!fragment.has("code")) return false;
  code = fragment.get("code");
  fragment.delete("code");
  const rest = fragment.size > 0 ? `#${fragment.toString()}` : "";
  history.replaceState(null, "", location.pathname + location.search + rest);
  return true;
}

function post(path: string, body: object, headers: Record<string, string> = {}): Promise<Response> {
  return fetch(path, {
    method: "POST",
    headers: { "Content-Type": "application/json", ...headers },
    body: JSON.stringify(body),
    signal: AbortSignal.timeout(REQUEST_TIMEOUT_MS),
  });
}

function authorization(token = localStorage.getItem(TOKEN_KEY)): Record<string, string> {
  return token ? { Authorization: `Bearer ${token}` } : {};
}

/** This browser's id in the list of devices. */
export async function ownDeviceId(): Promise<string> {
  const response = await fetch("/api/device", { headers: authorization() });
  return ((await response.json()) as { id: string }).id;
}

/** The token to connect with. Throws if the hub cannot be reached; the code is then kept. */
export async function currentToken(): Promise<string | null> {
  if (code !== null) {
    const response = await post("/api/session", { code }, authorization());
    const body = (await response.json()) as { token: string } & Failure;
    code = null;
    signInError.value = response.ok ? null : body.message;
    if (response.ok) localStorage.setItem(TOKEN_KEY, body.token);
  }
  return localStorage.getItem(TOKEN_KEY);
}

/** A failed WebSocket does not say why, so ask over HTTP whether the token is the cause. */
export async function isRefused(token: string): Promise<boolean> {
  const asked = post("/api/call/hello", { protocol: PROTOCOL_VERSION }, authorization(token));
  return asked.then(
    (response) => response.status === 401,
    () => false,
  );
}

/** Whether the hub now serves another build of the app than the one that is running. */
export async function isOutdated(): Promise<boolean> {
  const running = document.querySelector("script[type=module][src]")?.getAttribute("src");
  try {
    const response = await fetch("/", { cache: "no-store" });
    return response.ok && !!running && !(await response.text()).includes(running);
  } catch {
    return false;
  }
}
