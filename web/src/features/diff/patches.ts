/** Reads and colours the patches of the files that are on screen, a few at a time. */
import { signal } from "@preact/signals";
import { callForData } from "../../link";
import type { Comparison, FileChange } from "../../protocol/generated";
import { messageOf } from "../../ui";
import { highlight } from "./highlight";
import { parsePatch, sideOf, type LineColors, type PatchLine } from "./patchLines";

const MAX_READS_AT_ONCE = 4;
/** Beyond this many lines, the patches that were read first are dropped, unless on screen. */
const MAX_HELD_LINES = 200_000;
/** With the whole file as context, colours are right and any unchanged line can be shown. */
const WHOLE_FILE = 100_000_000;

export interface LoadedPatch {
  /** The `FileChange.key` that it was read for. It is shown until a newer patch arrives. */
  key: string;
  lines: PatchLine[];
  error?: string;
  before?: LineColors[];
  after?: LineColors[];
}

export class PatchLoader {
  /** Counts the patches that have arrived, and their colours. */
  readonly arrivals = signal(0);
  readonly colorings = signal(0);
  readonly #byPath = new Map<string, LoadedPatch>();
  readonly #reading = new Set<string>();
  #wanted: { location: string; comparison: Comparison; files: FileChange[] } | null = null;

  get(path: string): LoadedPatch | undefined {
    return this.#byPath.get(path);
  }

  want(location: string, comparison: Comparison, files: FileChange[]): void {
    this.#wanted = { location, comparison, files };
    for (const file of files) {
      const needed = this.get(file.path)?.key !== file.key && !this.#reading.has(file.path);
      if (needed && this.#reading.size < MAX_READS_AT_ONCE) {
        void this.#read(location, comparison, file);
      }
    }
  }

  forgetErrors(): void {
    for (const [path, patch] of this.#byPath) if (patch.error) this.#byPath.delete(path);
  }

  async #read(location: string, comparison: Comparison, { path, key }: FileChange): Promise<void> {
    this.#reading.add(path);
    const patch: LoadedPatch = { key, lines: [] };
    try {
      const wanted = { location, comparison, key, context: WHOLE_FILE };
      const { data } = await callForData("changes.patch", wanted);
      patch.lines = parsePatch(new TextDecoder().decode(data));
    } catch (error) {
      patch.error = messageOf(error);
    }
    this.#reading.delete(path);
    this.#byPath.set(path, patch);
    this.#dropOldest();
    this.arrivals.value++;
    const next = this.#wanted!;
    this.want(next.location, next.comparison, next.files);
    for (const side of ["after", "before"] as const) {
      const texts = sideOf(patch.lines, side).map(({ text }) => text);
      if (texts.length) patch[side] = await highlight(path, texts);
      this.colorings.value++;
    }
  }

  #dropOldest(): void {
    let held = [...this.#byPath.values()].reduce((sum, { lines }) => sum + lines.length, 0);
    for (const [path, { lines }] of this.#byPath) {
      if (held <= MAX_HELD_LINES) return;
      if (this.#wanted!.files.some((file) => file.path === path)) continue;
      this.#byPath.delete(path);
      held -= lines.length;
    }
  }
}
