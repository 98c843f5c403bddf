/** A short name for a browser, from its User-Agent. Pure. */

// Order matters: Edge's User-Agent also says Chrome and Safari, and Android's also says Linux.
const BROWSERS = { Edg: "Edge", Firefox: "Firefox", Chrome: "Chrome", Safari: "Safari" };
const SYSTEMS = {
  iPhone: "iPhone",
  iPad: "iPad",
  Android: "Android",
  Windows: "Windows",
  Macintosh: "macOS",
  Linux: "Linux",
};

export function deviceName(agent: string): string {
  if (!agent.startsWith("Mozilla/")) return agent || "A script";
  const find = (names: Record<string, string>) =>
    Object.entries(names).find(([mark]) => agent.includes(mark))?.[1];
  return [find(BROWSERS) ?? "A browser", find(SYSTEMS)].filter(Boolean).join(" on ");
}
