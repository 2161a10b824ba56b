// Selects the page's language, and loads its pack before any module renders text.
import { localStore } from "./storage/store.ts";

/** Each language under its own name. */
export const LANGUAGE_NAMES = { en: "English", "zh-Hans": "简体中文", "zh-Hant": "繁體中文" };
export type Language = keyof typeof LANGUAGE_NAMES;

/** What cmd/translate prints. The engine reads the rest of it. */
interface LanguagePack {
  language: Language;
  page: Record<string, string>;
  labs: Record<string, { title: string } | undefined>;
}

const PREFERENCE_KEY = "preference:language";
const URL_PARAMETER = "lang";

/** The pack in use, with its text. It stays English if the pack cannot be loaded. */
export let languagePack: LanguagePack & { json?: string } = { language: "en", page: {}, labs: {} };

function matchLanguage(tag: string | null | undefined): Language | undefined {
  if (/^en\b/i.test(tag ?? "")) return "en";
  if (!/^zh\b/i.test(tag ?? "")) return undefined;
  return /^zh-(Hant|TW|HK|MO)\b/i.test(tag ?? "") ? "zh-Hant" : "zh-Hans";
}

/** The language that the URL names, or else the one that the user chose, or else the browser's first that txlab has. */
export const requestedLanguage =
  [new URLSearchParams(location.search).get(URL_PARAMETER), localStore.get(PREFERENCE_KEY), ...navigator.languages].map(matchLanguage).find(Boolean) ?? "en";

export async function loadLanguagePack(): Promise<void> {
  const file = LANGUAGE_FILES[requestedLanguage];
  if (!file) return;
  try {
    // The single-file build has each pack in an element.
    const json = document.getElementById(file)?.textContent ?? (await (await fetch(file)).text());
    languagePack = { ...(JSON.parse(json) as LanguagePack), json };
    document.documentElement.lang = requestedLanguage;
  } catch {
    // The page reports that languagePack is not in requestedLanguage.
  }
}

export function removeLanguageParameter(href: string): URL {
  const url = new URL(href);
  if (url.searchParams.has(URL_PARAMETER)) url.searchParams.delete(URL_PARAMETER);
  return url;
}

/** Reloads the page, since modules and the engine keep rendered text. If storage is blocked, the URL holds the choice. */
export function switchLanguage(language: Language): void {
  const url = removeLanguageParameter(location.href);
  if (!localStore.set(PREFERENCE_KEY, language)) url.searchParams.set(URL_PARAMETER, language);
  history.replaceState(history.state, "", url);
  location.reload();
}

/** A lab's title as it is displayed. */
export function translateTitle(title: string): string {
  return languagePack.labs[title]?.title || title;
}

/** A comment in a lesson's code, with its marker, as it is displayed outside the editor. */
export function translateComment(comment: string): string {
  return comment.replace(/^((?:--|#) )(.+)$/, (_, marker: string, text: string) => marker + (languagePack.page[`comments.${text}`] ?? text));
}
