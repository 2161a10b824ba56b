import { useState } from "preact/hooks";
import { Dialog } from "../controls/Dialog.tsx";
import { useAsyncResult } from "../controls/hooks.ts";
import { Pager } from "../controls/Pager.tsx";
import type { KeyView, ValuePage } from "../engine/protocol.ts";
import { formatDuration } from "../format.ts";
import { formatMessage, type MessageId } from "../messages.ts";
import { engine } from "../session.ts";

const COLUMNS: Record<string, MessageId[]> = {
  hash: ["keys.field", "keys.value"],
  list: ["keys.index", "keys.element"],
  set: ["keys.member"],
  zset: ["keys.member", "keys.score"],
  stream: ["keys.id", "keys.fields"],
};

export function formatType(type: string): string {
  return type === "zset" ? formatMessage("keys.sortedSet") : type;
}

export function formatTtl(ttlMs: number): string {
  return formatMessage("keys.expiresIn", { duration: formatDuration(ttlMs) });
}

/** A key's value, a page at a time. It is read again at each step and clock update. */
export function KeyDialog({ view: { server, db, name, digest }, onClose }: { view: KeyView; onClose(): void }) {
  const [offset, setOffset] = useState(0);
  const page = useAsyncResult(() => engine.call("readKey", { server, db, key: name, digest, offset }), [offset, engine.race.value]);
  return (
    <Dialog title={name} onClose={onClose}>
      {page?.type === "none" ? <p role="status">{formatMessage("keys.missing")}</p> : page && <Value page={page} db={db} onOffsetChange={setOffset} />}
    </Dialog>
  );
}

function Value({ page: { type, ttlMs, offset, pageSize, total, items }, db, onOffsetChange }: { page: ValuePage; db: number; onOffsetChange(offset: number): void }) {
  const columns = COLUMNS[type];
  return (
    <>
      <p class="muted">
        {columns ? formatMessage("keys.collectionSummary", { type: formatType(type), count: total, db }) : formatMessage("keys.stringSummary", { count: total, db })}{" "}
        {ttlMs !== undefined && <span class="chip">{formatTtl(ttlMs)}</span>}
      </p>
      <div class="scrolls" tabIndex={0} role="group" aria-label={formatMessage("keys.value")}>
        {columns ? (
          <table class="key-items">
            <thead>
              <tr>{columns.map((column) => <th key={column}>{formatMessage(column)}</th>)}</tr>
            </thead>
            <tbody>
              {items.map((item, index) => (
                <tr key={index}>
                  <td><pre>{item.name}</pre></td>
                  {columns.length > 1 && <td><pre>{item.value}</pre>{item.ttlMs !== undefined && <span class="small muted">{formatTtl(item.ttlMs)}</span>}</td>}
                </tr>
              ))}
            </tbody>
          </table>
        ) : (
          <pre>{items[0]?.value}</pre>
        )}
      </div>
      <Pager itemKind={columns ? "items" : "bytes"} offset={offset} size={pageSize} total={total} onOffsetChange={onOffsetChange} />
    </>
  );
}
