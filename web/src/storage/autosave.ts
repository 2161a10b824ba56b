import { type Signal, signal } from "@preact/signals";
import type { Engine } from "../engine/client.ts";
import type { Saved } from "../engine/protocol.ts";
import { getLabTitle } from "../format.ts";
import { formatMessage } from "../messages.ts";
import { flushInputs } from "../pending-input.ts";
import { acquireLock, type DocumentMetadata, documents, generateId, holdsLock, listCopies, readMetadata, releaseLock, serializeLockedMetadata, writeDocument } from "./documents.ts";
import { isEmbedded } from "./navigation.ts";
import { EMPTY_SIDECAR, serializeSidecar, type Sidecar } from "./sidecar.ts";
import { reportStorageProblem } from "./store.ts";
import { listTypedCommands } from "./summary.ts";

/** The debounce delay. Leaving the page saves at once. */
const SAVE_DELAY_MS = 250;
/** A save serializes every action on the main thread, so a long run is saved less often. */
const SAVE_DELAY_MS_PER_ACTION = 0.01;

/** Whether the browser has promised not to evict this origin's storage. */
export const isStoragePersistent = signal(false);
// The API exists only in secure contexts, and rejects in sandboxed frames.
void navigator.storage?.persisted().then((granted) => (isStoragePersistent.value = granted), () => {});

export interface DocumentContext extends Pick<DocumentMetadata, "lesson" | "editedAt" | "name" | "originId"> {
  /** Absent until the document is first saved. */
  id?: string;
  savedAt?: number;
  /** The site's lab as it was published, against which a later version is merged. */
  base?: string;
}

/** Saves the engine's state after each change. If another tab holds the document's lock, it saves a copy instead. */
export class Autosave {
  readonly documentId = signal<string | undefined>(undefined);

  readonly #engine: Engine;
  readonly #sidecar: Signal<Sidecar>;
  readonly #notice: Signal<string>;
  readonly #onSave: () => unknown;
  #context: DocumentContext = { lesson: "", editedAt: 0 };
  #lastSaved: Saved | undefined;
  #lastSidecar = EMPTY_SIDECAR;
  #lastEdits: string | undefined;
  #lastCommandCount = 0;
  #hasReportedNewerCopy = false;
  #hasRequestedPersistence = false;
  #timer: ReturnType<typeof setTimeout> | undefined;

  constructor(engine: Engine, sidecar: Signal<Sidecar>, notice: Signal<string>, onSave: () => unknown) {
    [this.#engine, this.#sidecar, this.#notice, this.#onSave] = [engine, sidecar, notice, onSave];
    for (const source of [engine.saved, sidecar]) source.subscribe(() => this.#scheduleSave());
    const saveWithInputs = () => (flushInputs(), this.save());
    document.addEventListener("visibilitychange", saveWithInputs);
    addEventListener("beforeunload", (event) => {
      saveWithInputs();
      if (!isEmbedded && documents.peek().some(({ isUnsaved }) => isUnsaved)) event.preventDefault();
    });
    addEventListener("pagehide", () => (saveWithInputs(), this.#releaseLock()));
    addEventListener("pageshow", () => this.#acquireLock());
  }

  /** Declares that the engine's current state is the given document, unchanged. */
  attach(context: DocumentContext, sidecar: Sidecar): void {
    this.#releaseLock();
    const saved = this.#engine.saved.peek();
    [this.#context, this.#lastSaved, this.#lastSidecar, this.#lastEdits] = [context, saved, sidecar, undefined];
    [this.#lastCommandCount, this.#hasReportedNewerCopy] = [listTypedCommands(saved).length, false];
    this.documentId.value = context.id;
    this.#acquireLock();
  }

  /** Returns false if storage rejected the write. Without force, an unchanged document is not written. */
  save({ force = false } = {}): boolean {
    clearTimeout(this.#timer);
    this.#timer = undefined;
    const [saved, sidecar, pendingEdits] = [this.#engine.saved.peek(), this.#sidecar.peek(), this.#engine.listPendingEdits()];
    // When the page is being closed, the worker's response to these edits will never arrive.
    const edits = pendingEdits.length > 0 ? JSON.stringify(pendingEdits) : undefined;
    const hasStateChanged = force || saved !== this.#lastSaved || edits !== this.#lastEdits;
    if (!this.#lastSaved || (!hasStateChanged && sidecar === this.#lastSidecar)) return true;

    const { base, lesson, ...previous } = this.#context;
    const lockedId = previous.id && holdsLock(previous.id) ? previous.id : undefined;
    const [id, savedAt, commandCount] = [lockedId ?? generateId(), Date.now(), listTypedCommands(saved).length];
    const isEdited = edits !== undefined || saved.source !== this.#lastSaved.source || commandCount > this.#lastCommandCount;
    const metadata = {
      lesson, savedAt,
      title: getLabTitle(this.#engine.lab.peek()),
      name: lockedId ? readMetadata(id).name : previous.name,
      originId: previous.originId ?? (lockedId ? undefined : previous.id),
      editedAt: isEdited ? savedAt : previous.editedAt,
      stepCount: this.#engine.race.peek()?.length,
    };
    const { json, hasAllDrafts } = serializeSidecar(sidecar);
    const isStored = writeDocument(id, { card: serializeLockedMetadata(metadata), base, edits, desk: json }, hasStateChanged || !lockedId ? saved : undefined);
    if (isStored && !hasAllDrafts) reportStorageProblem("storage.draftTooLong");

    [this.#context, this.#lastSaved, this.#lastSidecar, this.#lastEdits] = [{ ...metadata, id, base }, saved, sidecar, edits];
    this.#lastCommandCount = commandCount;
    this.documentId.value = id;
    if (!this.#hasReportedNewerCopy && listCopies(this.#context).some(({ editedAt }) => editedAt > metadata.editedAt)) {
      this.#hasReportedNewerCopy = true;
      this.#notice.value = formatMessage("storage.newerCopyExists");
    }
    if (isStored) this.#requestPersistence();
    this.#onSave();
    return isStored;
  }

  #scheduleSave(): void {
    this.#timer ??= setTimeout(() => this.save(), SAVE_DELAY_MS + SAVE_DELAY_MS_PER_ACTION * this.#engine.saved.peek().actions.length);
  }

  /** Firefox prompts the user, so the request waits until there is work to keep. */
  #requestPersistence(): void {
    if (this.#hasRequestedPersistence) return;
    this.#hasRequestedPersistence = true;
    void navigator.storage?.persist().then((granted) => (isStoragePersistent.value = granted), () => {});
  }

  #acquireLock(): void {
    if (this.#context.id) acquireLock(this.#context.id, this.#context.savedAt ?? 0);
  }

  #releaseLock(): void {
    if (this.#context.id) releaseLock(this.#context.id);
  }
}
