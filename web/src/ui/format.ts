/** Numbers, times and paths as people read them. */

/** A span of seconds in its largest whole unit: `now`, `5m`, `3h`, `12d`. */
export function shortDuration(seconds: number): string {
  if (seconds < 60) return "now";
  if (seconds < 3600) return `${Math.floor(seconds / 60)}m`;
  if (seconds < 86400) return `${Math.floor(seconds / 3600)}h`;
  return `${Math.floor(seconds / 86400)}d`;
}

export function plural(count: number, noun: string, nouns = `${noun}s`): string {
  return `${count.toLocaleString("en")} ${count === 1 ? noun : nouns}`;
}

export function baseName(path: string): string {
  return path.split("/").findLast(Boolean) ?? path;
}

/** The path with the home folder as `~`. */
export function shortPath(path: string, home: string | null | undefined): string {
  return home && `${path}/`.startsWith(`${home}/`) ? `~${path.slice(home.length)}` : path;
}

export function byteSize(bytes: number): string {
  if (bytes < 1000) return `${bytes} B`;
  if (bytes >= 1e9) return `${(bytes / 1e9).toFixed(1)} GB`;
  return bytes < 1e6 ? `${Math.round(bytes / 1e3)} kB` : `${(bytes / 1e6).toFixed(1)} MB`;
}

const SPELLINGS: Record<string, string> = {
  webgl: "WebGL",
  ssh: "SSH",
  tls: "TLS",
  url: "URL",
  pr: "PR",
};
const UNIT = / (seconds|minutes|hours|days|bytes|megabytes)$/;

/** A `snake_case` name as a label: `webgl_idle_seconds` becomes `WebGL idle (seconds)`. */
export function humanizeName(name: string): string {
  const words = name
    .split("_")
    .map((word) => SPELLINGS[word] ?? word)
    .join(" ");
  return words.charAt(0).toUpperCase() + words.slice(1).replace(UNIT, " ($1)");
}
