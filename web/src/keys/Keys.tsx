import { useEffect, useLayoutEffect, useRef, useState } from "preact/hooks";
import { ClientName } from "../controls/ClientName.tsx";
import { Select } from "../controls/fields.tsx";
import { Icon } from "../controls/Icon.tsx";
import { Pager } from "../controls/Pager.tsx";
import type { KeysView, KeyView } from "../engine/protocol.ts";
import { formatMessage, formatNumber, type MessageId, renderMessage } from "../messages.ts";
import { engine } from "../session.ts";
import { getNodeName, nodeCount } from "../state.ts";
import { scrollIntoContainer } from "../timeline/scroll.ts";
import { formatTtl, formatType, KeyDialog } from "./KeyDialog.tsx";
import "./keys.css";
import { Topology } from "./Topology.tsx";

const PAGE_SIZE = 50;
/** Fewer keys than this need no filter. */
const MIN_KEYS_FOR_FILTER = 8;

const REMOVAL_MESSAGES: Record<string, MessageId> = { del: "keys.removed", expired: "keys.expired", evicted: "keys.evicted", rename_from: "keys.renamed", move_from: "keys.moved" };

export function Keys() {
  const view = engine.keys.value;
  const servers = nodeCount.value;
  const [{ filter, server, offset }, setWindow] = useState({ filter: "", server: 0, offset: 0 });
  const [isFiltering, setIsFiltering] = useState(false);
  const [openKey, setOpenKey] = useState<KeyView | undefined>(undefined);
  const selectedServer = server > servers ? 0 : server;
  useLayoutEffect(() => engine.setViewport({ filter, server: selectedServer, keys: { offset, count: PAGE_SIZE } }), [filter, selectedServer, offset]);
  const { keys = [], total = 0, rowCount = 0, changedStep = 0 } = view ?? {};
  const listElement = useRef<HTMLDivElement>(null);
  const changedKey = keys.find(({ changed }) => changed)?.name;
  useEffect(() => {
    const row = listElement.current?.querySelector<HTMLElement>(".changed");
    if (listElement.current && row) scrollIntoContainer(listElement.current, row);
  }, [changedKey]);
  const serverOptions = Array.from({ length: servers + 1 }, (_, number): [number, string] => [number, number ? getNodeName(number) : formatMessage("keys.allServers")]);
  const nodes = engine.race.value?.nodes ?? [];
  const title = formatMessage(servers > 1 ? "topology.title" : "keys.title");
  return (
    <section class="card keys" aria-label={title}>
      <div class="card-head">
        <h2 class="caption">{title}</h2>
        {servers <= 1 && total > 0 && <span class="small muted">{formatNumber(total)}</span>}
        {servers <= 1 && keys.some(({ changed }) => changed) && <span class="push small changed-at">{formatMessage("keys.changedAtStep", { step: changedStep })}</span>}
        {servers > 1 && (
          <span class="push">
            <Select hideLabel label={formatMessage("keys.serverLabel")} value={selectedServer} options={serverOptions} onChange={(number) => setWindow({ filter, server: number, offset: 0 })} />
          </span>
        )}
      </div>
      {(rowCount >= MIN_KEYS_FOR_FILTER || filter || isFiltering) && (
        <input
          type="search"
          aria-label={formatMessage("keys.filterLabel")}
          placeholder={formatMessage("keys.filterPlaceholder")}
          value={filter}
          onFocus={() => setIsFiltering(true)}
          onInput={(event) => setWindow({ filter: event.currentTarget.value, server, offset: 0 })}
        />
      )}
      <div class="scrolls" ref={listElement}>
        {servers > 1 && <Topology nodes={nodes} />}
        {total === 0 && <p class="guidance">{getEmptyMessage(filter)}</p>}
        {servers > 1 && selectedServer === 0 && total > 0 ? (
          <div class="node-columns key-columns">
            {nodes.map((_, index) => {
              const nodeKeys = keys.filter((key) => key.server === index + 1);
              return (
                <div key={index} role="group" aria-label={formatMessage("topology.keysLabel", { node: getNodeName(index + 1) })}>
                  {nodeKeys.length === 0 && !view?.offset && <p class="no-keys small muted">{formatMessage("topology.noKeys")}</p>}
                  <KeyList keys={nodeKeys} changedStep={changedStep} onOpen={setOpenKey} />
                </div>
              );
            })}
          </div>
        ) : (
          <KeyList keys={keys} changedStep={changedStep} onOpen={setOpenKey} />
        )}
      </div>
      <Pager itemKind="keys" offset={view?.offset ?? 0} size={PAGE_SIZE} total={rowCount} onOffsetChange={(newOffset) => setWindow({ filter, server, offset: newOffset })} />
      {view && <LastChange {...view} />}
      {openKey && <KeyDialog view={openKey} onClose={() => setOpenKey(undefined)} />}
    </section>
  );
}

function getEmptyMessage(filter: string): string {
  if (filter) return formatMessage("keys.noMatch");
  if (engine.lab.value?.problems.length) return formatMessage("keys.fixErrors");
  return formatMessage("keys.empty");
}

/** The keys of one node, with a heading for each database but the first. */
function KeyList({ keys, changedStep, onOpen }: { keys: KeyView[]; changedStep: number; onOpen(key: KeyView): void }) {
  return (
    <ul>
      {keys.map((key, index) => (
        <li key={`${key.db} ${key.name} ${key.digest}`}>
          {key.db !== (keys[index - 1]?.db ?? 0) && <p class="caption location">{formatMessage("keys.database", { db: key.db })}</p>}
          <KeyRow view={key} step={changedStep} onOpen={() => onOpen(key)} />
        </li>
      ))}
    </ul>
  );
}

function KeyRow({ view, step, onOpen }: { view: KeyView; step: number; onOpen(): void }) {
  const watchers = view.watchers.map((watcher, index) => (
    <span key={watcher.label}>
      {index > 0 && ", "}
      <ClientName {...watcher} />
      {watcher.dirty && <span class="bad"> {formatMessage("keys.watchConflict")}</span>}
    </span>
  ));
  return (
    <button type="button" class={view.changed ? "key changed" : "key"} onClick={onOpen}>
      <span>
        <span class="key-type small muted">{view.type === "string" ? view.type : formatMessage("keys.typeAndSize", { type: formatType(view.type), size: view.size })}</span>
        <code><b>{view.name}</b></code> <code class="key-value">{view.value}</code>
      </span>
      {view.changed && <span class="visually-hidden">{formatMessage("keys.changedAtStep", { step })}</span>}
      {view.ttlMs !== undefined && <span class="small muted"><Icon name="clock" /> {formatTtl(view.ttlMs)}</span>}
      {watchers.length > 0 && <span class="small muted"><Icon name="eye" /> {renderMessage("keys.watchedBy", { watchers })}</span>}
    </button>
  );
}

/** Reports a change to a key that has no row, because it was deleted or is on another page. */
function LastChange({ changes, changedStep: changed, keys, total }: KeysView) {
  const offscreenChanges = changes.filter(({ server, db, key }) => !keys.some((row) => row.server === server && row.db === db && row.name === key));
  const lastChange = offscreenChanges.at(-1);
  // If all keys are listed, a written key with no row has been lost since, as in a restart.
  const messageId = REMOVAL_MESSAGES[lastChange?.event ?? ""] ?? (keys.length < total && "keys.changed");
  if (!lastChange || !messageId || changed === 0) return null;
  return (
    <p class="last-change small">
      {renderMessage(messageId, { key: <code>{lastChange.key}</code>, step: changed })}{" "}
      {offscreenChanges.some(({ key }) => key !== lastChange.key) && formatMessage("keys.otherChanges")}
    </p>
  );
}
