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

export function addressOf({ scheme, port, rest }: LocalPage): string {
  return `${scheme}://localhost:${port}${rest}`;
}
