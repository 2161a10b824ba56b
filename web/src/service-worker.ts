// Caches one complete release for offline use. Scripts, styles and the engine have content-hashed names, so a page
// never loads the assets of another release.

/** Written before this script by web/site.go, so that the script changes with each release. */
declare const RELEASE: { version: string; files: string[]; optionalFiles: string[] };

interface ExtendableEvent extends Event {
  waitUntil(promise: Promise<unknown>): void;
}

interface FetchEvent extends ExtendableEvent {
  request: Request;
  respondWith(response: Promise<Response>): void;
}

interface ServiceScope {
  registration: { scope: string };
  clients: { claim(): Promise<void> };
  skipWaiting(): Promise<void>;
  addEventListener(type: "install" | "activate", listener: (event: ExtendableEvent) => void): void;
  addEventListener(type: "fetch", listener: (event: FetchEvent) => void): void;
}

/** How long a visit waits for the host's page before it uses the cached one. */
const NETWORK_TIMEOUT_MS = 3000;

const serviceWorker = self as unknown as ServiceScope;
const scopeUrl = serviceWorker.registration.scope;
const cachePrefix = `txlab ${scopeUrl} `;
const cacheName = cachePrefix + RELEASE.version;

/** This release's language packs and Python interpreter, if a page has cached them in any release. No other is downloaded. */
async function listUsedOptionalFiles(): Promise<string[]> {
  const cacheNames = (await caches.keys()).filter((name) => name.startsWith(cachePrefix));
  const requests = (await Promise.all(cacheNames.map(async (name) => (await caches.open(name)).keys()))).flat();
  return RELEASE.optionalFiles.filter((file) => requests.some(({ url }) => url.startsWith(scopeUrl + file.split(".")[0])));
}

/** Caches all of the release or none of it: a host that is being updated may have only some. */
async function installRelease(): Promise<void> {
  const page = await fetch(scopeUrl, { cache: "no-cache" });
  if (!(await page.clone().text()).includes(RELEASE.version)) throw new Error("the page is of another release");
  const cache = await caches.open(cacheName);
  await Promise.all(
    [...RELEASE.files, ...(await listUsedOptionalFiles())].map(async (file) => {
      const cached = await caches.match(file, { ignoreVary: true });
      await (cached ? cache.put(file, cached) : cache.add(file));
    }),
  );
  await cache.put(scopeUrl, page);
  await serviceWorker.skipWaiting();
}

async function activateRelease(): Promise<void> {
  const outdatedCaches = (await caches.keys()).filter((name) => name.startsWith(cachePrefix) && name !== cacheName);
  await Promise.all(outdatedCaches.map((name) => caches.delete(name)));
  await serviceWorker.clients.claim();
}

/** The host's page if it responds in time, so that a new release shows on the next visit. */
async function fetchNewestPage(): Promise<Response> {
  const cached = await caches.match(scopeUrl, { cacheName });
  const networkResponse = fetch(scopeUrl, { cache: "no-cache" });
  if (!cached) return networkResponse;
  const timeoutFallback = new Promise<Response>((resolve) => setTimeout(resolve, NETWORK_TIMEOUT_MS, cached));
  return Promise.race([networkResponse.then((page) => (page.ok && !page.redirected ? page : cached)).catch(() => cached), timeoutFallback]);
}

async function getCachedFile(request: Request): Promise<Response> {
  return (await caches.match(request, { cacheName, ignoreVary: true })) ?? fetch(request);
}

serviceWorker.addEventListener("install", (event) => event.waitUntil(installRelease()));
serviceWorker.addEventListener("activate", (event) => event.waitUntil(activateRelease()));
serviceWorker.addEventListener("fetch", (event) => {
  const { origin, pathname } = new URL(event.request.url);
  const url = origin + pathname;
  if (url === scopeUrl || url === `${scopeUrl}index.html`) event.respondWith(fetchNewestPage());
  else if ([...RELEASE.files, ...RELEASE.optionalFiles].some((file) => url === scopeUrl + file)) event.respondWith(getCachedFile(event.request));
});
