// Renders the page's text from the message catalog, as engine/message does for the engine.
import type { ComponentChildren } from "preact";
import course from "../../engine/message/catalog/en/course.json" with { type: "json" };
import builder from "../../engine/message/catalog/en/page/builder.json" with { type: "json" };
import clients from "../../engine/message/catalog/en/page/clients.json" with { type: "json" };
import code from "../../engine/message/catalog/en/page/code.json" with { type: "json" };
import common from "../../engine/message/catalog/en/page/common.json" with { type: "json" };
import controls from "../../engine/message/catalog/en/page/controls.json" with { type: "json" };
import dock from "../../engine/message/catalog/en/page/dock.json" with { type: "json" };
import engine from "../../engine/message/catalog/en/page/engine.json" with { type: "json" };
import grading from "../../engine/message/catalog/en/page/grading.json" with { type: "json" };
import handout from "../../engine/message/catalog/en/page/handout.json" with { type: "json" };
import keys from "../../engine/message/catalog/en/page/keys.json" with { type: "json" };
import shell from "../../engine/message/catalog/en/page/shell.json" with { type: "json" };
import storage from "../../engine/message/catalog/en/page/storage.json" with { type: "json" };
import timeline from "../../engine/message/catalog/en/page/timeline.json" with { type: "json" };
import topology from "../../engine/message/catalog/en/page/topology.json" with { type: "json" };
import verdicts from "../../engine/message/catalog/en/page/verdicts.json" with { type: "json" };
import { languagePack } from "./language.ts";

const CATALOG = { builder, clients, code, common, controls, course, dock, engine, grading, handout, keys, shell, storage, timeline, topology, verdicts };

type Catalog = typeof CATALOG;
/** "AREA.NAME", where AREA names a file of the catalog. */
export type MessageId = { [Area in keyof Catalog]: `${Area}.${keyof Catalog[Area] & string}` }[keyof Catalog];
/** A template, or templates by CLDR plural category. */
type CatalogEntry = string | Partial<Record<Intl.LDMLPluralRule, string>>;

/** Created at first use, because initializing Intl takes about 40 ms. */
let pluralRules: Intl.PluralRules | undefined;

/** Small integers bypass Intl, so that start-up does not initialize it. */
export function formatNumber(value: number): string {
  return Number.isInteger(value) && Math.abs(value) < 1000 ? String(value) : value.toLocaleString("en");
}

function lookupTemplate(id: MessageId, count: unknown): string {
  const [area = "", name = ""] = id.split(".");
  const entry = languagePack.page[id] ?? (CATALOG as Record<string, Record<string, CatalogEntry>>)[area]?.[name];
  if (typeof entry !== "object") return entry ?? id;
  return entry[(pluralRules ??= new Intl.PluralRules("en")).select(Number(count))] ?? id;
}

/** Like formatMessage, but an argument may be JSX, so that a sentence with a link or a button in it stays one message. */
export function renderMessage(id: MessageId, args: Record<string, ComponentChildren> = {}): ComponentChildren[] {
  // The capture group puts the parameter names at the odd indexes.
  return lookupTemplate(id, args.count).split(/\{(\w+)\}/).map((part, index) => {
    if (index % 2 === 0) return part;
    const value = part in args ? args[part] : `{${part}}`;
    return typeof value === "number" ? formatNumber(value) : value;
  });
}

/** Numbers get digit grouping, and args.count selects the plural form. */
export function formatMessage(id: MessageId, args: Record<string, string | number> = {}): string {
  return renderMessage(id, args).join("");
}
