import { languagePack } from "../language.ts";
import { site } from "./site.ts";

/** Adds a file to the service worker's cache. Plain HTTP, sandboxed frames and some private windows have none, and work online. */
export async function cacheFile(name: string | undefined, contents: BodyInit | undefined): Promise<void> {
  try {
    const cache = await caches.open(`txlab ${new URL(".", location.href).href} ${site.version}`);
    if (name && contents && !(await cache.match(name))) await cache.put(name, new Response(contents));
  } catch {
    // There is no cache, or it is full.
  }
}

/**
 * Registers the service worker. The engine file and the language pack that were just fetched go into its cache first, so
 * that a host that forbids caching does not send them twice.
 */
export async function cacheForOffline(engine: Blob | undefined): Promise<void> {
  await cacheFile(ENGINE_FILE.name, engine);
  await cacheFile(LANGUAGE_FILES[languagePack.language], languagePack.json);
  try {
    await navigator.serviceWorker.register("sw.js");
  } catch {
    // Where there is no cache, there is no service worker either.
  }
}
