/** Which addresses the preview shows. Pure. */

export interface LocalPage {
  scheme: "http" | "https";
  port: number;
  /** The path, the query and the fragment. */
  rest: string;
}

const ADDRESS =
  /^(?:(https?):\/\/)?(?:(?:localhost|127\.0\.0\.1|0\.0\.0\.0|\[::1?\]|):|)(\d{1,5})([/?#]\S*)?$/i;

/** Parses a port, or a loopback address with a port. Null for anything else. */
export function localPage(typed: string): LocalPage | null {
  const [, scheme = "http", digits, rest = "/"] = ADDRESS.exec(typed.trim()) ?? [];
  const port = Number(digits);
  if (!(port > 0 && port <= 0xffff)) return null;
  return { scheme: scheme.toLowerCase() as LocalPage["scheme"], port, rest };
}

/**
 * The address with a parameter that the browser has not cached. The app may not tell a frame of
 * another origin to reload, and loading the same address again would show the cached page.
 */
export function uncached(address: string, stamp: number): string {
  const url = new URL(address);
  url.search += `${url.search ? "&" : ""}moorage-load=${stamp}`;
  return url.href;
}

export function addressOf({ scheme, port, rest }: LocalPage): string {
  return `${scheme}://localhost:${port}${rest}`;
}
