/** Asks the highlighter, which is loaded on first use, for the colours of a file's lines. */
import type { ColorRequest } from "./highlight.worker";
import type { LineColors } from "./patchLines";

const waiting = new Map<number, (colors: LineColors[]) => void>();
let worker: Worker | undefined;
let lastId = 0;

export function highlight(path: string, lines: string[]): Promise<LineColors[]> {
  if (!worker) {
    worker = new Worker(new URL("./highlight.worker.ts", import.meta.url));
    worker.onmessage = ({ data }: MessageEvent<{ id: number; colors: LineColors[] }>) => {
      waiting.get(data.id)?.(data.colors);
      waiting.delete(data.id);
    };
    // The lines stay plain, and the next file starts a new worker.
    worker.onerror = () => {
      worker?.terminate();
      worker = undefined;
      waiting.clear();
    };
  }
  worker.postMessage({ id: ++lastId, path, lines } satisfies ColorRequest);
  return new Promise((resolve) => waiting.set(lastId, resolve));
}
