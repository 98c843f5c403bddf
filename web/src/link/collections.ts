/** The hub's collections as signals. Each is watched from its first use, and kept while offline. */
import { batch, signal, type ReadonlySignal, type Signal } from "@preact/signals";
import type { Change, Collections } from "../protocol/generated";
import { stream } from "./calls";
import { applyChanges } from "./changes";
import { connection } from "./connection";

type Name = keyof Collections;

// Changes are applied at most this often, so that a burst of them causes one render.
const BATCH_MS = 16;

interface Mirror {
  records: Signal<ReadonlyMap<string, unknown>>;
  loaded: Signal<boolean>;
  pending: Change[];
  watched: boolean;
}

const mirrors = new Map<string, Mirror>();
let flushDue = false;
let flushedAt = -Infinity;

export function collection<N extends Name>(
  name: N,
): ReadonlySignal<ReadonlyMap<string, Collections[N]>> {
  return mirror(name).records as ReadonlySignal<ReadonlyMap<string, Collections[N]>>;
}

/** True once the collection's first snapshot has come, and from then on. */
export function loaded(name: Name): ReadonlySignal<boolean> {
  return mirror(name).loaded;
}

function mirror(name: string): Mirror {
  let found = mirrors.get(name);
  if (!found) {
    found = { records: signal(new Map()), loaded: signal(false), pending: [], watched: false };
    mirrors.set(name, found);
    queueMicrotask(watchMissing);
  }
  return found;
}

function watchMissing(): void {
  if (connection.peek() !== "online") return;
  for (const [name, mirrored] of mirrors) {
    if (mirrored.watched) continue;
    mirrored.watched = true;
    stream(
      "watch",
      { collections: [name] },
      {
        item(change) {
          mirrored.pending.push(change);
          flushSoon();
        },
        end: () => (mirrored.watched = false),
      },
    );
  }
}

function flushSoon(): void {
  if (flushDue) return;
  flushDue = true;
  setTimeout(flush, Math.max(0, flushedAt + BATCH_MS - performance.now()));
}

function flush(): void {
  flushDue = false;
  flushedAt = performance.now();
  batch(() => {
    for (const { records, loaded, pending } of [...mirrors.values()]) {
      if (pending.length === 0) continue;
      records.value = applyChanges(records.peek(), pending.splice(0));
      loaded.value = true;
    }
  });
}

connection.subscribe(watchMissing);
