/** Keeps a conversation at its end while the user is there, and else keeps what they read in place. */
import { useLayoutEffect, useRef, useState } from "preact/hooks";

const AT_END_PIXELS = 4;
const HIGHLIGHT = "conversation-hit";

/** `isLive` tells whether the end of the list is the end of the conversation. */
export function useReadingPlace(isLive: () => boolean) {
  const scroller = useRef<HTMLDivElement>(null);
  const list = useRef<HTMLDivElement>(null);
  const following = useRef(true);
  const [atEnd, setAtEnd] = useState(true);
  // Safari has no scroll anchoring, and no browser has it at the very top.
  const anchor = useRef<{ row: HTMLElement; top: number } | null>(null);
  const last = useRef({ scrollTop: 0, scrollHeight: 0, clientHeight: 0 });

  const follow = (on: boolean) => setAtEnd((following.current = on));
  function remember(): void {
    const { scrollTop, scrollHeight, clientHeight } = scroller.current!;
    if (scrollHeight - scrollTop - clientHeight < AT_END_PIXELS && isLive()) follow(true);
    const rows = [...list.current!.querySelectorAll<HTMLElement>("[data-message]")];
    const row = rows.find((each) => each.offsetTop + each.offsetHeight > scrollTop);
    anchor.current = row ? { row, top: row.offsetTop } : null;
    last.current = { scrollTop, scrollHeight, clientHeight };
  }
  function restore(): void {
    const element = scroller.current!;
    const { row, top = 0 } = anchor.current ?? {};
    if (following.current) element.scrollTop = element.scrollHeight;
    else if (row?.isConnected && row.offsetTop !== top) element.scrollTop += row.offsetTop - top;
    remember();
  }
  function onScroll(): void {
    const [now, before] = [scroller.current!, last.current];
    // The browser also scrolls up when a row shrinks or the view grows, which is not the user.
    const resized =
      now.scrollHeight !== before.scrollHeight || now.clientHeight !== before.clientHeight;
    if (resized && following.current) return restore();
    if (now.scrollTop < before.scrollTop) follow(false);
    remember();
  }
  useLayoutEffect(() => {
    const observer = new ResizeObserver(restore);
    observer.observe(list.current!);
    observer.observe(scroller.current!);
    return () => (observer.disconnect(), CSS.highlights?.delete(HIGHLIGHT));
  }, []);

  /** Scrolls to the first `match` in a row and marks it, or else scrolls to the row. */
  function reveal(row: HTMLElement, match: string): void {
    follow(false);
    const range = rangeOf(row, match);
    if (range) CSS.highlights?.set(HIGHLIGHT, new Highlight(range));
    const box = scroller.current!.getBoundingClientRect();
    const { top } = (range ?? row).getBoundingClientRect();
    scroller.current!.scrollTop += top - box.top - box.height / 3;
    remember();
  }

  const isFollowing = () => following.current;
  return { scroller, list, atEnd, isFollowing, follow, restore, onScroll, reveal };
}

function rangeOf(row: HTMLElement, match: string): Range | null {
  const walker = document.createTreeWalker(row, NodeFilter.SHOW_TEXT);
  while (match && walker.nextNode()) {
    const start = walker.currentNode.textContent!.indexOf(match);
    if (start < 0) continue;
    const range = new Range();
    range.setStart(walker.currentNode, start);
    range.setEnd(walker.currentNode, start + match.length);
    return range;
  }
  return null;
}
