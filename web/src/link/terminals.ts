/** Terminals and settings as signals. A terminal's object is rebuilt only when it has changed. */
import { computed, type ReadonlySignal } from "@preact/signals";
import {
  DEFAULT_SETTINGS,
  type Authored,
  type Observed,
  type Settings,
  type Terminal,
} from "../protocol/generated";
import { join } from "../protocol/join";
import { collection } from "./collections";
import { lateInputSeconds } from "./connection";

const joins = new WeakMap<Authored, { observed: Observed | undefined; joined: Terminal }>();
const signals = new Map<string, ReadonlySignal<Terminal | undefined>>();

function joinOnce(authored: Authored): Terminal {
  const observed = collection("observed").value.get(authored.id);
  let found = joins.get(authored);
  if (!found || found.observed !== observed) {
    found = { observed, joined: join(authored, observed) };
    joins.set(authored, found);
  }
  return found.joined;
}

const oldestFirst = computed(() =>
  [...collection("authored").value.values()].sort((a, b) => a.created_at - b.created_at),
);

/** Every terminal, oldest first. */
export const terminals: ReadonlySignal<readonly Terminal[]> = computed(() =>
  oldestFirst.value.map(joinOnce),
);

/** One terminal. The signal does not fire when another terminal changes. */
export function terminal(id: string): ReadonlySignal<Terminal | undefined> {
  let found = signals.get(id);
  if (!found) {
    found = computed(
      () => {
        const authored = collection("authored").value.get(id);
        return authored && joinOnce(authored);
      },
      { unwatched: () => signals.delete(id) },
    );
    signals.set(id, found);
  }
  return found;
}

/** The current settings, or the defaults until they arrive. Unchanged sections keep identity. */
export const settings: ReadonlySignal<Settings> = computed(
  () =>
    (collection("settings").value.get("current")?.values as Settings | undefined) ??
    DEFAULT_SETTINGS,
);

settings.subscribe((now) => (lateInputSeconds.value = now.terminal.late_input_seconds));
