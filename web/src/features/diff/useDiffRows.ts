/** The rows of a whole diff: each file's header, and its lines and annotations unless folded. */
import type { ComponentChildren } from "preact";
import { useMemo, useState } from "preact/hooks";
import { call, reachable } from "../../link";
import type { Changes, FileChange } from "../../protocol/generated";
import { plural, useAsync } from "../../ui";
import type { LoadedPatch, PatchLoader } from "./patches";
import { numberOf, type PatchLine } from "./patchLines";
import { isGenerated, rowsOfPatch, type DiffRow } from "./policy";

const NO_PATCH_REASONS = {
  binary: "A binary file.",
  huge: "Too large to show. See review.max_file_bytes in the settings.",
  submodule: "A submodule moved to another commit.",
  type: "It changed between a file and a link.",
  same: "No line changed.",
};

/** Something drawn under a line, such as a comment. */
export interface DiffAnnotation {
  id: string;
  path: string;
  /** Null if its line is gone. It is then drawn under the file's header, or above all files. */
  line: number | null;
  removed: boolean;
  /** `atLine` is false when its line is not the row above it. */
  draw: (atLine: boolean) => ComponentChildren;
  open: () => void;
}

interface DiffRowsInput {
  location: string;
  changes: Changes | undefined;
  patches: PatchLoader;
  split: boolean;
  viewed: ReadonlySet<string> | undefined;
  annotations: readonly DiffAnnotation[];
}

export const headerKey = (path: string) => `${path}\nheader`;

const annotationRow = ({ id, path }: DiffAnnotation): DiffRow => ({
  kind: "annotation",
  key: `\n${id}`,
  path,
  id,
});

function withAnnotations(body: DiffRow[], annotations: readonly DiffAnnotation[]): DiffRow[] {
  const unplaced = new Set(annotations);
  const isOn = (line: PatchLine | null, annotation: DiffAnnotation) =>
    line && numberOf(line) === annotation.line && (line.kind === "removed") === annotation.removed;
  const rows = body.flatMap((row) => {
    if (row.kind !== "line") return row;
    const own = annotations.filter((one) => row.sides.some((line) => isOn(line, one)));
    own.forEach((one) => unplaced.delete(one));
    return [row, ...own.map(annotationRow)];
  });
  return [...[...unplaced].map(annotationRow), ...rows];
}

export function useDiffRows(input: DiffRowsInput) {
  const { location, changes, patches, split, viewed, annotations } = input;
  const [folds, setFolds] = useState<ReadonlyMap<string, boolean>>(new Map());
  const [expanded, setExpanded] = useState<ReadonlySet<string>>(new Set());
  const files = useMemo(() => new Map(changes?.files.map((file) => [file.path, file])), [changes]);
  const { value: attributes } = useAsync(async () => {
    if (!changes?.count) return {};
    const wanted = { location, path: changes.comparison.repo, files: [...files.keys()] };
    return call("reading.generated", wanted);
  }, [files, reachable(location)]);
  const generated = useMemo(() => {
    const set = new Map(Object.entries(attributes ?? {}));
    return new Set([...files.keys()].filter((path) => isGenerated(path, set.get(path))));
  }, [files, attributes]);

  // A fold that the user made or opened lasts until the file's viewed mark changes.
  const foldKey = (path: string) => `${viewed?.has(path)} ${path}`;
  const isFolded = (path: string) =>
    folds.get(foldKey(path)) ?? (!!viewed?.has(path) || generated.has(path));

  const bodies = useMemo(() => new WeakMap<LoadedPatch, DiffRow[]>(), [split, expanded]);
  function bodyOf({ path, status, notice, unrecorded, ...counts }: FileChange): DiffRow[] {
    const patch = patches.get(path);
    const text = unrecorded ?? (notice ? NO_PATCH_REASONS[notice] : patch?.error);
    if (text) return [{ kind: "note", key: `${path}\nnote`, path, text }];
    if (!patch) {
      const lineCount = counts.insertions + counts.deletions + 1;
      return [{ kind: "loading", key: `${path}\nloading`, path, lineCount }];
    }
    if (!bodies.has(patch)) {
      const twoSides = split && status !== "added" && status !== "deleted";
      bodies.set(patch, rowsOfPatch(path, patch.lines, { split: twoSides, expanded }));
    }
    return bodies.get(patch)!;
  }

  const rows = useMemo(() => {
    const parts = [annotations.filter(({ path }) => !files.has(path)).map(annotationRow)];
    for (const [path, file] of files) {
      const own = annotations.filter((annotation) => annotation.path === path);
      const body = isFolded(path) ? [] : bodyOf(file);
      parts.push([{ kind: "file", key: headerKey(path), path }]);
      parts.push(own.length ? withAnnotations(body, own) : body);
    }
    if (changes && changes.count > files.size) {
      const more = plural(changes.count - files.size, "more file");
      const text = `And ${more}. See review.max_files in the settings.`;
      parts.push([{ kind: "note", key: "unlisted", path: "", text }]);
    }
    return ([] as DiffRow[]).concat(...parts);
  }, [files, generated, folds, viewed, bodies, annotations, patches.arrivals.value]);

  return {
    rows,
    files,
    generated,
    isFolded,
    setFolded: (path: string, folded: boolean) =>
      setFolds(new Map(folds).set(foldKey(path), folded)),
    resetFold: (path: string) =>
      setFolds(new Map([...folds].filter(([key]) => key.slice(key.indexOf(" ") + 1) !== path))),
    expand: (gap: string) => setExpanded(new Set(expanded).add(gap)),
  };
}
