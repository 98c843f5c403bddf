/** Decides which rows a diff has, which files start folded, and how files form a tree. Pure. */
import type { FileChange } from "../../protocol/generated";
import { changeAt, hunksOf, type PatchHunk, type PatchLine } from "./patchLines";

const GENERATED_NAMES = [
  /(^|\/)([^/]+\.lock|[^/]+\.lockb|[^/]+-lock\.(json|yaml)|npm-shrinkwrap\.json|go\.sum)$/,
  /(^|\/)(packages\.lock\.json|gradle\.lockfile|Package\.resolved|\.terraform\.lock\.hcl)$/,
  /(\.min\.(js|css)|\.(js|css)\.map|\.pb\.(go|cc|h)|_pb2(_grpc)?\.pyi?)$/,
];

/** A row's `key` stays the same while lines are added elsewhere, as far as that is possible. */
export type DiffRow = { key: string; path: string } & (
  | { kind: "file" }
  /** Stands for all the lines of a patch that has not been read yet. */
  | { kind: "loading"; lineCount: number }
  | { kind: "note"; text: string }
  /** Begins a hunk, or ends the file. `hidden` unchanged lines come before it. */
  | { kind: "gap"; hidden: number; hunk: PatchHunk | null }
  /** One line in the unified view. In the split view, the old side and the new one. */
  | { kind: "line"; sides: readonly (PatchLine | null)[]; hunk: PatchHunk | null }
  | { kind: "annotation"; id: string }
);

/** `attribute` is the file's `linguist-generated`, which overrules its name. */
export function isGenerated(path: string, attribute: boolean | undefined): boolean {
  return attribute ?? GENERATED_NAMES.some((pattern) => pattern.test(path));
}

/** A file's rows. The unchanged lines above each gap whose key is in `expanded` are shown too. */
export function rowsOfPatch(
  path: string,
  lines: readonly PatchLine[],
  { split, expanded }: { split: boolean; expanded: ReadonlySet<string> },
): DiffRow[] {
  const rows: DiffRow[] = [];
  const addRow = (sides: (PatchLine | null)[], hunk: PatchHunk | null) => {
    const { kind, before, after } = (sides[0] ?? sides[1])!;
    const key = `${path}\n${kind === "added" ? `+${after}` : before}`;
    rows.push({ kind: "line", key, path, sides, hunk });
  };
  const addLines = (start: number, end: number, hunk: PatchHunk | null) => {
    for (let at = start; at < end;) {
      const line = lines[at]!;
      if (!split || line.kind === "same") {
        addRow(split ? [line, line] : [line], hunk);
        at++;
        continue;
      }
      const { removed, added } = changeAt(lines, at);
      for (let n = 0; n < Math.max(removed.length, added.length); n++) {
        addRow([removed[n] ?? null, added[n] ?? null], hunk);
      }
      at += removed.length + added.length;
    }
  };
  let shownTo = 0;
  for (const hunk of [...hunksOf(lines), null]) {
    const key = `${path}\ngap ${hunk ? lines[hunk.start]!.before : "end"}`;
    const gapEnd = hunk?.start ?? lines.length;
    if (expanded.has(key)) addLines(shownTo, gapEnd, null);
    const hidden = expanded.has(key) ? 0 : gapEnd - shownTo;
    if (hunk || hidden) rows.push({ kind: "gap", key, path, hidden, hunk });
    if (hunk) addLines(hunk.start, (shownTo = hunk.end), hunk);
  }
  return rows;
}

/** A folder or a file of the file tree. A folder's `path` ends with a slash. */
export interface FileTreeNode {
  path: string;
  name: string;
  depth: number;
  file: FileChange | null;
}

/** The files under their folders, in their given order. A chain of lone folders shares a row. */
export function fileTreeOf(
  files: readonly FileChange[],
  collapsed: ReadonlySet<string>,
  parent = "",
  depth = 0,
): FileTreeNode[] {
  const children = new Map<string, FileChange[]>();
  for (const file of files) {
    const slash = file.path.indexOf("/", parent.length);
    const path = slash < 0 ? file.path : file.path.slice(0, slash + 1);
    if (!children.get(path)?.push(file)) children.set(path, [file]);
  }
  return [...children].flatMap(([first, inside]) => {
    if (!first.endsWith("/")) {
      return [{ path: first, name: first.slice(parent.length), depth, file: inside[0]! }];
    }
    const path = commonFolder(inside);
    const folder = { path, name: path.slice(parent.length, -1), depth, file: null };
    return [folder, ...(collapsed.has(path) ? [] : fileTreeOf(inside, collapsed, path, depth + 1))];
  });
}

function commonFolder(files: readonly FileChange[]): string {
  let folder = files[0]!.path;
  do folder = folder.slice(0, folder.lastIndexOf("/", folder.length - 2) + 1);
  while (!files.every(({ path }) => path.startsWith(folder)));
  return folder;
}
