import type { RefObject } from "preact";
import { useEffect, useLayoutEffect, useState } from "preact/hooks";
import { textScale } from "../state.ts";

export function getPixelsPerRem(): number {
  return parseFloat(getComputedStyle(document.documentElement).fontSize);
}

/** An element's inner width, in rem so that it says how much text fits. */
export function useWidth(element: RefObject<HTMLElement | null>): number {
  const [width, setWidth] = useState(0);
  useLayoutEffect(() => {
    const target = element.current;
    if (!target) return undefined;
    const measureWidth = () => setWidth(target.clientWidth / getPixelsPerRem());
    const observer = new ResizeObserver(measureWidth);
    observer.observe(target);
    measureWidth();
    return () => observer.disconnect();
  }, [textScale.value]);
  return width;
}

/** The result of a request that is sent again whenever dependencies change, or undefined if it was rejected. */
export function useAsyncResult<T>(sendRequest: () => Promise<T> | undefined, dependencies: unknown[]): T | undefined {
  const [result, setResult] = useState<T | undefined>(undefined);
  useEffect(() => {
    let isCurrent = true;
    void Promise.resolve(sendRequest())
      .catch(() => undefined)
      .then((latest) => isCurrent && setResult(latest));
    return () => void (isCurrent = false);
  }, dependencies);
  return result;
}
