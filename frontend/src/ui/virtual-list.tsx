import type { ComponentChildren } from "preact";
import { useLayoutEffect, useRef, useState } from "preact/hooks";
import { useSize } from "./hooks";

interface Props<Item> {
  items: readonly Item[];
  rowHeight: number;
  /** The index of a row to keep in view, or -1. */
  reveal: number;
  row: (item: Item) => ComponentChildren;
}

const SPARE_ROWS = 3;

/** A scrolling list that renders only the rows in view. */
export function VirtualList<Item>({ items, rowHeight, reveal, row }: Props<Item>) {
  const list = useRef<HTMLDivElement>(null);
  const { height } = useSize(list);
  const [top, setTop] = useState(0);
  useLayoutEffect(() => {
    const element = list.current;
    if (!element || reveal < 0) return;
    const least = (reveal + 1) * rowHeight - element.clientHeight;
    element.scrollTop = Math.min(Math.max(element.scrollTop, least), reveal * rowHeight);
  }, [reveal, rowHeight]);
  const first = Math.max(0, Math.min(Math.floor(top / rowHeight), items.length) - SPARE_ROWS);
  const rows = items.slice(first, first + Math.ceil(height / rowHeight) + 2 * SPARE_ROWS);
  return (
    <div class="virtual-list" ref={list} onScroll={(event) => setTop(event.currentTarget.scrollTop)}>
      <div style={{ height: `${items.length * rowHeight}px`, paddingTop: `${first * rowHeight}px` }}>
        {rows.map(row)}
      </div>
    </div>
  );
}
