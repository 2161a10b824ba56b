import { batch, signal } from "@preact/signals";
import type { Engine, PendingEdit } from "../engine/client.ts";
import type { Saved } from "../engine/protocol.ts";
import { createInitialState } from "../engine/saved.ts";
import { getLabTitle } from "../format.ts";
import { removeLanguageParameter } from "../language.ts";
import { formatMessage } from "../messages.ts";
import { flushInputs } from "../pending-input.ts";
import { Autosave, type DocumentContext } from "./autosave.ts";
import { documents, listCopies, readDocument, readMetadata, readRecord, refreshDocuments, removeDocument, updateMetadata, writeDocument } from "./documents.ts";
import { downloadFile, makeFileName, readLabFile } from "./files.ts";
import { parseJSON, StorageError } from "./format.ts";
import { decodeLink, encodeLink } from "./link.ts";
import { getBaseUrl, isEmbedded, isReloadOfChangedFragment, parseFragment, resetChangedFragment, readBookmark, writeBookmark } from "./navigation.ts";
import { applyMerge, archiveDocument, describeMerge, recheckLesson } from "./republish.ts";
import { RunHistory } from "./run-history.ts";
import { EMPTY_SIDECAR, mergeDrafts, parseSidecar, type Sidecar } from "./sidecar.ts";
import { findSiteLab, site } from "./site.ts";
import { storageWarningDismissed } from "./store.ts";

/**
 * The open document. Opening one never overwrites another.
 * A method that fails rejects with an Error whose message is for the user, and changes nothing.
 */
export class Workspace {
  readonly embedded = isEmbedded;
  /** The name of the site's lab that the open document derives from, or "". */
  readonly lesson = signal("");
  readonly sidecar = signal(EMPTY_SIDECAR);
  readonly runHistory: RunHistory;
  readonly autosave: Autosave;
  /** Increments for each opened document, so that the page can discard the previous one's state. */
  readonly openCount = signal(0);
  /** About the open document. Unlike the engine's notice, it stays until it is dismissed. */
  readonly notice = signal("");

  readonly #engine: Engine;
  #openedFragment = "";
  /** While this is positive, the current history entry may not belong to the open document. */
  #pendingNavigations = 0;
  #queue: Promise<unknown> = Promise.resolve();

  constructor(engine: Engine) {
    this.#engine = engine;
    this.runHistory = new RunHistory(engine, this.sidecar);
    this.autosave = new Autosave(engine, this.sidecar, this.notice, () => this.#updateBookmark());
    addEventListener("popstate", () => void this.#navigate([() => (history.state ? this.#loadBookmark() : this.#loadFragment())]));
  }

  /** Opens the first lab, and returns whether this is a first visit to a teacher's site. */
  async start(): Promise<boolean> {
    let isFirstVisit = false;
    await this.#navigate([
      // A link that is pasted into this tab again means the link, and not the document that it became.
      async () => (!location.hash || isEmbedded || isReloadOfChangedFragment()) && this.#loadBookmark(),
      () => this.#loadFragment(),
      async () => {
        const [latest] = isEmbedded ? [] : documents.peek();
        return latest !== undefined && this.#loadDocument(listCopies(latest)[0]?.id ?? latest.id);
      },
      () => ((isFirstVisit = !site.course) && site.labs[0] ? this.#loadLesson(site.labs[0].name) : this.#loadSource("")),
      () => this.#loadSource(""),
    ]);
    return isFirstVisit;
  }

  /** Opens the default document of one of the site's labs. If there is none, or with restart, opens the published lab. */
  openLesson(name: string, { restart = false } = {}): Promise<void> {
    return this.#openWithHistory(() => (restart ? this.#loadSource(getPublishedSource(name), name) : this.#loadLesson(name)));
  }

  openDocument(id: string): Promise<void> {
    return this.#openWithHistory(() => this.#loadDocument(id));
  }

  /** Opens a lab's text as a new document. An empty text gives bare consoles. */
  openSource(source: string, lesson = ""): Promise<void> {
    return this.#openWithHistory(() => this.#loadSource(source, lesson));
  }

  async openFile(file: File): Promise<void> {
    return this.openSource(await readLabFile(file));
  }

  /** If the document is open it stays on screen, and a further change saves it again. */
  deleteDocument(id: string): void {
    this.autosave.save();
    removeDocument(id);
  }

  /** Downloads the lab file, with all that has been typed. Returns false if there is no lab. */
  async saveFile(): Promise<boolean> {
    flushInputs();
    // The page's copy can be saved even if the engine has failed.
    const { source } = await this.#engine.call("export", { solutions: true, variants: true }).catch(() => this.#engine.saved.peek());
    if (!source) return false;
    downloadFile(makeFileName(getLabTitle(this.#engine.lab.peek()), "md"), "text/markdown", source);
    this.autosave.save();
    const id = this.autosave.documentId.peek();
    if (id) updateMetadata(id, { exportedAt: Date.now() });
    refreshDocuments();
    return true;
  }

  /** A URL that opens this lab at this step. */
  async createShareLink({ solutions = false, embed = false } = {}): Promise<string> {
    flushInputs();
    return `${removeLanguageParameter(getBaseUrl()).href}#${embed ? "embed&" : ""}lab=${await encodeLink(await this.#engine.call("export", { solutions }))}`;
  }

  /** Runs one operation at a time, after every change to the open document has been saved. */
  #enqueue(operation: () => Promise<void>): Promise<void> {
    const result = this.#queue.then(async () => {
      if (this.openCount.peek() > 0) {
        flushInputs();
        await this.#engine.call("pause").catch(() => {}); // responses come in order, so this one is a barrier
        this.autosave.save();
      }
      return operation();
    });
    this.#queue = result.catch(() => {});
    return result;
  }

  #openWithHistory(load: () => Promise<unknown>): Promise<void> {
    return this.#enqueue(async () => {
      this.#pendingNavigations++;
      await load().finally(() => this.#pendingNavigations--);
      this.#updateBookmark(true);
    });
  }

  /** Fills the current history entry from the first loader that opens something. Errors become the engine's notice. */
  async #navigate(loaders: (() => Promise<boolean>)[]): Promise<void> {
    this.#pendingNavigations++;
    await this.#enqueue(async () => {
      const isLinkOpen = () => parseFragment().has("lab") && location.hash === this.#openedFragment;
      let firstError: unknown;
      for (const load of loaders) if (await load().catch((error: unknown) => void (firstError ??= error))) break;
      this.#pendingNavigations--;
      // An unchanged link has no document, so it stays in the URL.
      if (this.openCount.peek() > 0 && (!isLinkOpen() || this.autosave.documentId.peek())) this.#updateBookmark();
      if (firstError instanceof Error && this.#engine.status.peek().phase !== "failed") this.#engine.notice.value = firstError.message;
    });
  }

  #updateBookmark(addsHistoryEntry = false): void {
    if (this.#pendingNavigations > 0) return;
    const id = this.autosave.documentId.peek();
    writeBookmark(id ? `work:${id}` : `lesson:${this.lesson.peek()}`, this.#openedFragment, addsHistoryEntry);
  }

  async #loadBookmark(): Promise<boolean> {
    const [kind, name = ""] = readBookmark()?.split(/:(.*)/s) ?? [];
    if (kind === "lesson") return name ? this.#loadLesson(name) : this.#loadSource("");
    return kind === "work" && (this.openCount.peek() > 0 || documents.peek().some(({ id }) => id === name)) && this.#loadDocument(name);
  }

  async #loadFragment(): Promise<boolean> {
    const [fragment, link, lesson] = [location.hash, parseFragment().get("lab"), parseFragment().get("lesson")];
    if (link !== null) await this.#loadState(await decodeLink(link), { lesson: "", editedAt: 0 });
    else if (lesson !== null) await this.#loadLesson(lesson);
    else return false;
    this.#openedFragment = fragment;
    resetChangedFragment();
    return true;
  }

  #loadLesson(lesson: string): Promise<boolean> {
    const [document] = listCopies({ lesson });
    if (document) return this.#loadDocument(document.id);
    const base = getPublishedSource(lesson);
    return this.#loadState(createInitialState(base), { lesson, base, editedAt: 0 });
  }

  async #loadSource(source: string, lesson = ""): Promise<boolean> {
    await this.#loadState(createInitialState(source), { lesson, base: findSiteLab(lesson)?.source, editedAt: Date.now() });
    if (source) this.autosave.save({ force: true });
    return true;
  }

  async #loadDocument(id: string): Promise<boolean> {
    const [saved, metadata, base] = [readDocument(id), readMetadata(id), readRecord(id, "base")];
    const [sidecar, pendingEdits] = [parseSidecar(readRecord(id, "desk")), parseJSON(readRecord(id, "edits"))];
    const { lesson } = metadata;
    const published = findSiteLab(lesson)?.source ?? base;

    if (Array.isArray(pendingEdits)) {
      await this.#loadState(saved, { ...metadata, id, base }, sidecar);
      await this.#engine.replayEdits(pendingEdits as PendingEdit[]);
      this.autosave.save({ force: true });
      return published === base || this.#loadDocument(this.autosave.documentId.peek() ?? id);
    }
    const merge = published !== undefined && published !== base
      ? await this.#engine.call("mergeLab", { base: base ?? "", lesson: site.course ? lesson : "", saved: saved.source, solution: saved.solution, published, actions: saved.actions })
      : undefined;
    if (!merge || merge.source === saved.source) {
      if (merge) writeDocument(id, { base: published });
      return this.#loadState(saved, { ...metadata, id, base: published }, sidecar);
    }
    const merged = applyMerge(saved, sidecar, merge);
    await this.#loadState(merged.saved, { lesson, base: published, name: metadata.name, editedAt: metadata.editedAt + 1 }, merged.sidecar);
    // If the merged document did not reach storage, the old one must stay attached, to be merged again next time.
    this.notice.value = describeMerge(merge, this.autosave.save({ force: true }) ? archiveDocument(id) : metadata.name || metadata.title);
    if (merge.needsRecheck) recheckLesson(this.#engine, lesson);
    return true;
  }

  async #loadState(saved: Saved, context: DocumentContext, sidecar: Sidecar = EMPTY_SIDECAR): Promise<boolean> {
    await this.#engine.call("open", saved);
    const typedWhileLoading = this.openCount.peek() === 0 ? this.sidecar.peek().drafts : [];
    batch(() => {
      this.autosave.attach(context, sidecar);
      this.sidecar.value = mergeDrafts(sidecar, typedWhileLoading);
      this.lesson.value = context.lesson;
      this.notice.value = "";
      storageWarningDismissed.value = false;
      this.openCount.value++;
    });
    return true;
  }
}

function getPublishedSource(name: string): string {
  const lab = findSiteLab(name);
  if (!lab) throw new StorageError(formatMessage("storage.unknownLab", { name }));
  return lab.source;
}
