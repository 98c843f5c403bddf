/** How far the user has read one review: its viewed files, and the tree that they last saw. */
import { useEffect, useMemo, useRef, useState } from "preact/hooks";
import { call, collection, loaded } from "../../link";
import type { Changes, FileChange } from "../../protocol/generated";
import { fingerprintOf } from "./policy";

/** `key` is the review's key in the hub, and `changes` is the whole review. */
export function useReading(key: string, location: string, changes: Changes | undefined) {
  const progress = collection("reading").value.get(key);
  const viewed = useMemo(() => {
    const marks = new Map(Object.entries(progress?.viewed ?? {}));
    const fit = changes?.files.filter((file) => marks.get(file.path) === fingerprintOf(file));
    return new Set(fit?.map(({ path }) => path));
  }, [progress?.viewed, changes]);

  // The stored tree moves whenever the page is hidden. The one in use must not, in mid-reading.
  const [restarted, setRestarted] = useState<string>();
  const atOpening = useMemo(() => progress?.last_tree, [loaded("reading").value]);
  const shown = useRef(changes);
  shown.current = changes;
  const store = () => {
    const comparison = shown.current?.comparison;
    if (!comparison) return;
    // If this fails, the earlier tree stays, and more is shown as new.
    call("reading.mark_looked", { location, review: key, comparison }).catch(() => {});
  };
  useEffect(() => {
    const onHide = () => document.hidden && store();
    document.addEventListener("visibilitychange", onHide);
    return () => {
      document.removeEventListener("visibilitychange", onHide);
      if (!document.hidden) store();
    };
  }, []);

  return {
    viewed,
    lastTree: restarted ?? atOpening ?? null,
    /** Counts what is on screen as seen. */
    markLooked: () => (store(), setRestarted(shown.current?.comparison.after)),
    markViewed: (file: FileChange, isViewed: boolean) =>
      call("reading.mark_viewed", {
        location,
        review: key,
        file: file.path,
        fingerprint: isViewed ? fingerprintOf(file) : null,
      }),
  };
}
