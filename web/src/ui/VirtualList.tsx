/** A scrolling list that draws only the visible rows. */
import type { ComponentChildren, HTMLAttributes } from "preact";
import { useLayoutEffect, useMemo, useRef, useState } from "preact/hooks";
import { useSize } from "./hooks";

/** How much is drawn above and below the visible rows, so that a quick scroll shows no gap. */
const OVERSCAN_PIXELS = 240;

interface Props<T> extends Omit<HTMLAttributes<HTMLDivElement>, "children" | "class"> {
  items: readonly T[];
  rowHeight: number | ((item: T) => number);
  rowKey: (item: T, index: number) => string | number;
  /** The index of a row that is always drawn, and scrolled into view whenever it changes. */
  reveal?: number;
  class?: string;
  children: (item: T, index: number) => ComponentChildren;
}

/** The list fills the height of its flex column. Other props go to the scrolling element. */
export function VirtualList<T>({ items, rowHeight, rowKey, reveal, children, ...rest }: Props<T>) {
  const ref = useRef<HTMLDivElement>(null);
  const { height } = useSize(ref);
  const [scrolled, setScrolled] = useState(0);
  const tops = useMemo(() => {
    const sums = [0];
    for (const item of items) {
      sums.push(sums.at(-1)! + (typeof rowHeight === "number" ? rowHeight : rowHeight(item)));
    }
    return sums;
  }, [items, rowHeight]);

  const revealed = reveal === undefined ? undefined : items[reveal];
  useLayoutEffect(() => {
    const list = ref.current!;
    if (revealed === undefined || !height) return;
    const lowest = tops[reveal! + 1]! - list.clientHeight;
    list.scrollTop = Math.min(tops[reveal!]!, Math.max(list.scrollTop, lowest));
  }, [revealed === undefined ? null : rowKey(revealed, reveal!), height > 0]);

  const drawn = [];
  for (let index = 0; index < items.length; index++) {
    const [top, bottom] = [tops[index]!, tops[index + 1]!];
    const near = bottom > scrolled - OVERSCAN_PIXELS && top < scrolled + height + OVERSCAN_PIXELS;
    if (!near && index !== reveal) continue;
    drawn.push(
      <div
        key={rowKey(items[index]!, index)}
        class="virtual-row"
        style={{ top: `${top}px`, height: `${bottom - top}px` }}
      >
        {children(items[index]!, index)}
      </div>,
    );
  }
  return (
    <div
      {...rest}
      ref={ref}
      class={`virtual-list ${rest.class ?? ""}`}
      onScroll={(event) => setScrolled(event.currentTarget.scrollTop)}
    >
      <div style={{ height: `${tops.at(-1)}px` }}>{drawn}</div>
    </div>
  );
}
