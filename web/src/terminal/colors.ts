/** Converts a colour from the host's screen model to CSS. */

const CUBE_LEVELS = [0, 95, 135, 175, 215, 255];

/** The 16 named colours come from the theme; the other 240 are xterm's cube and greys. */
export function cssColor(color: number | string | null, ansi: readonly string[]): string {
  if (typeof color !== "number") return color ?? "";
  if (color < 16) return ansi[color] ?? "";
  const levels = [36, 6, 1].map((step) =>
    color < 232 ? CUBE_LEVELS[Math.floor((color - 16) / step) % 6] : 8 + (color - 232) * 10,
  );
  return `rgb(${levels.join(" ")})`;
}
