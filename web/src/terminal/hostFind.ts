/** Finding in a history that is longer than a view holds. The host searches, and the view follows. */
import { useEffect, useState } from "preact/hooks";
import { call, stream } from "../link";
import type { FoundLine, Query } from "../protocol/generated";
import { attempt } from "../ui";
import { LINE_IS_GONE } from "./searchHits";
import type { TerminalView } from "./view/view";

const TYPING_PAUSE_MS = 150;

export interface HostFind {
  summary: string;
  step(older: boolean): void;
}

interface Found {
  lines: FoundLine[];
  omitted: number;
  index: number;
  error?: string;
}

/** Searches while `query` is not null. It starts at the newest matching line. */
export function useHostFind(view: TerminalView, query: Query | null): HostFind {
  const [found, setFound] = useState<Found | null>(null);

  useEffect(() => {
    setFound(null);
    if (!query) return;
    let cancel = (): void => clearTimeout(timer);
    const timer = setTimeout(() => {
      const all: Found = { lines: [], omitted: 0, index: 0 };
      const open = stream(
        "search",
        { query, terminals: [view.id] },
        {
          item: ({ lines, omitted }) => {
            all.lines.push(...lines);
            all.omitted += omitted;
          },
          end: (error) => setFound({ ...all, index: all.lines.length - 1, error: error?.message }),
        },
      );
      cancel = () => open.cancel();
    }, TYPING_PAUSE_MS);
    return () => cancel();
  }, [JSON.stringify(query)]);

  useEffect(() => {
    const hit = found?.lines[found.index];
    if (!hit) return;
    let current = true;
    const gone = (): void => view.showNotice(LINE_IS_GONE);
    void attempt(
      call("search.locate", { terminal: view.id, found: hit }).then((position) => {
        if (current && position) view.history.revealHit(hit, position, gone);
        else if (current) gone();
      }),
    );
    return () => void (current = false);
  }, [found]);

  return {
    summary: describe(found),
    step: (older) =>
      setFound((now) => {
        const count = now?.lines.length;
        return count ? { ...now, index: (now.index + count + (older ? -1 : 1)) % count } : now;
      }),
  };
}

function describe(found: Found | null): string {
  if (!found) return "Searching…";
  const { lines, omitted, index, error } = found;
  if (lines.length === 0) return error ?? "No match";
  return `${index + 1} of ${lines.length}${omitted ? "+" : ""}`;
}
