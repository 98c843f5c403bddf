/** What the Keep dialog offers, and what the user's ticks mean. Pure. */
import type { FileChange, KeepPlan, KeepWorktree } from "../../protocol/generated";

export type KeepMethod = NonNullable<KeepWorktree["how"]>;

/** What is left out of one file. No `hunks` means all of it. `key` names its content. */
export interface LeftOutPart {
  key: string;
  hunks: string[];
}

export type LeftOutFiles = ReadonlyMap<string, LeftOutPart>;

export interface KeepHunk {
  header: string;
  rows: string[];
}

export function hunksOf(patch: string): KeepHunk[] {
  const hunks: KeepHunk[] = [];
  for (const row of patch.split("\n")) {
    if (row.startsWith("@@ ")) hunks.push({ header: row, rows: [] });
    else if (row) hunks.at(-1)?.rows.push(row);
  }
  return hunks;
}

/**
 * The hunks that are left out of a file: none if undefined, and all if empty. Hunks that were
 * chosen in an earlier version may have moved, so then the whole file stays out.
 */
export function leftOutOf(file: FileChange, leftOut: LeftOutFiles): string[] | undefined {
  const part = leftOut.get(file.path);
  return part && (part.key === file.key ? part.hunks : []);
}

export function partsToLeaveOut(files: FileChange[], leftOut: LeftOutFiles) {
  return files.flatMap((file) => {
    const hunks = leftOutOf(file, leftOut);
    return hunks ? { path: file.path, hunks } : [];
  });
}

/** What is left out of a file with these `headers`, once one of them is ticked or unticked. */
export function afterTick(
  left: string[] | undefined,
  headers: string[],
  header: string,
  keep: boolean,
): string[] | undefined {
  const wasOut = (each: string) => !!left && (!left.length || left.includes(each));
  const out = headers.filter((each) => (each === header ? !keep : wasOut(each)));
  if (!out.length) return undefined;
  return out.length === headers.length ? [] : out;
}

/** The text that a commit message suggests for its pull request. */
export function pullRequestText(message: string) {
  const [title = "", ...body] = message.trim().split("\n");
  return { title, body: body.join("\n").trim(), draft: false };
}

/** The fields of `value` that differ from those of `usual`. */
export function differing<T extends object>(value: T, usual: T): Partial<T> {
  const entries = Object.entries(value).filter(([key, field]) => field !== usual[key as keyof T]);
  return Object.fromEntries(entries) as Partial<T>;
}

/** `open` is the number of the pull request that the branch has already. */
export function methodsOf({ into, pull_request }: KeepPlan, open?: number) {
  const push = open ? `Commit and push to #${open}` : "Commit, push and open a pull request";
  const all: [KeepMethod, string, boolean][] = [
    ["merge", "Commit and merge", !!into],
    ["pull_request", push, !!into && pull_request],
    ["commit", "Only commit", true],
  ];
  return all.filter(([, , possible]) => possible).map(([value, label]) => ({ value, label }));
}

export function mergeObstacle({ conflicts, in_the_way, into }: KeepPlan): string | null {
  if (conflicts.length) return `These files conflict with ${into}: ${conflicts.join(", ")}`;
  if (!in_the_way.length) return null;
  return `These files are not committed where ${into} is checked out: ${in_the_way.join(", ")}`;
}
