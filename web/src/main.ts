import { loadLanguagePack } from "./language.ts";

// A worker cannot start while this thread is busy, and the page's modules keep it busy for a while.
void Promise.all([txlabWorkerStarted, loadLanguagePack()]).then(() => import("./page.tsx"));
