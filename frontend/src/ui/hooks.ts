import type { RefObject } from "preact";
import { useLayoutEffect, useReducer, useRef, useState } from "preact/hooks";

export interface Subscribable {
  subscribe(listener: () => void): () => void;
}

/** Render again whenever one of these changes. They must be the same sources on every render. */
export function useUpdates(...sources: Subscribable[]): void {
  const [, update] = useReducer<number, void>((count) => count + 1, 0);
  useLayoutEffect(() => {
    const stops = sources.map((source) => source.subscribe(() => update()));
    return () => {
      for (const stop of stops) stop();
    };
  }, sources);
}

/** The newest value, for listeners that outlive a render. */
export function useLatest<T>(value: T): { readonly current: T } {
  const latest = useRef(value);
  latest.current = value;
  return latest;
}

export interface Size {
  width: number;
  height: number;
}

export function useSize(element: RefObject<HTMLElement>): Size {
  const [size, setSize] = useState<Size>({ width: 0, height: 0 });
  useLayoutEffect(() => {
    const observed = element.current;
    if (!observed) return;
    const measure = () => setSize({ width: observed.clientWidth, height: observed.clientHeight });
    const observer = new ResizeObserver(measure);
    observer.observe(observed);
    measure();
    return () => observer.disconnect();
  }, [element]);
  return size;
}
