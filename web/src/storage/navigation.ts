// What a reload and the browser's Back button open.
import { sessionStore } from "./store.ts";

export function parseFragment(): URLSearchParams {
  return new URLSearchParams(location.hash.slice(1));
}

export function getBaseUrl(): string {
  return location.href.split("#")[0] ?? "";
}

/** The URL asks for one lab, without the menu of labs. */
export const isEmbedded = parseFragment().has("embed");

const CHANGED_FRAGMENT_KEY = "changed-fragment";

/** A reload that starts before the first save of a link keeps the link in its URL, but means the saved document. */
export function isReloadOfChangedFragment(): boolean {
  const [navigation] = performance.getEntriesByType("navigation") as PerformanceNavigationTiming[];
  return navigation?.type === "reload" && sessionStore.get(CHANGED_FRAGMENT_KEY) === location.hash;
}

export function resetChangedFragment(): void {
  sessionStore.set(CHANGED_FRAGMENT_KEY, undefined);
}

/** Frames in one tab share its session storage, so each embedded lab needs its own key. */
function getBookmarkKey(): string {
  return `open:${isEmbedded ? location.hash : ""}`;
}

/** A bookmark is "work:ID" or "lesson:NAME", where an empty name means bare consoles. */
export function readBookmark(): string | undefined {
  return typeof history.state === "string" ? history.state : sessionStore.get(getBookmarkKey());
}

/** Removes openedFragment from the URL, but not a link that was just pasted or could not be opened. */
export function writeBookmark(bookmark: string, openedFragment: string, addsHistoryEntry = false): void {
  const isStored = sessionStore.set(getBookmarkKey(), bookmark);
  if (isEmbedded) return; // a frame's history is its host page's too
  if (location.hash && location.hash === openedFragment) sessionStore.set(CHANGED_FRAGMENT_KEY, openedFragment);
  const url = addsHistoryEntry || (isStored && location.hash === openedFragment) ? getBaseUrl() : location.href;
  if (bookmark !== history.state || url !== location.href) history[addsHistoryEntry ? "pushState" : "replaceState"](bookmark, "", url);
}
