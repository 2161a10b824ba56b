// Which clients are on screen, and how wide. Widths are in rem.
import { getActiveBlock } from "../builder/blocks.ts";
import type { BlockView, LabView, TabView } from "../engine/protocol.ts";
import { isShortViewport } from "../dock/viewport.ts";
import { getInputState } from "./input-state.ts";

/** The minimum width of a client, and of a console or a listing with long lines. */
const [MIN_CLIENT_WIDTH, MIN_TEXT_WIDTH] = [11.25, 15.5];
/** With projector text, narrower panes are better than hidden clients. */
const COMPACT_SCALE = 0.86;
/** The same for a console whose script editor is open. */
const MIN_SCRIPT_WIDTH = 24;
/** The width of a character of code, of the gutter, and of each copy's line marker. */
const [CHARACTER_WIDTH, GUTTER_WIDTH, MARKER_WIDTH] = [0.48, 2.3, 1.15];
/** In characters. A longer line wraps, and does not widen its column. */
const [MAX_EDITABLE_LINE_LENGTH, MAX_LOCKED_LINE_LENGTH, DEFAULT_LINE_LENGTH] = [80, 50, 32];
/** A program with more lines is laid out beside its clients, if the pane area has this width. */
const [MAX_STACKED_LINES, MIN_BESIDE_WIDTH] = [9, 46];

/** A console, or the copies of one program, which share its listing. */
export interface PaneGroup {
  tabs: [TabView, ...TabView[]];
  /** The program, and then the scripts that it sends which no earlier group shows. A console has none. */
  blocks: BlockView[];
}

interface BlockMetrics {
  lineCount: number;
  maxLineLength: number;
  scripts: Set<string>;
}

/** Clients are arranged at every step, and a program may be a megabyte long. */
const metricsCache = new WeakMap<BlockView, BlockMetrics>();

function measureBlock(block: BlockView): BlockMetrics {
  let metrics = metricsCache.get(block);
  if (!metrics) {
    const lengths = block.body.split("\n").map((line) => Math.min(line.length, block.info.locked ? MAX_LOCKED_LINE_LENGTH : MAX_EDITABLE_LINE_LENGTH));
    metrics = { lineCount: lengths.length, maxLineLength: lengths.reduce((a, b) => Math.max(a, b)), scripts: new Set(block.body.match(/(?<=scripts\.)\w+/g)) };
    metricsCache.set(block, metrics);
  }
  return metrics;
}

function getUsedScripts(lab: LabView, program: BlockView): BlockView[] {
  const scripts = lab.blocks.filter(({ kind, info }) => kind === "script" && measureBlock(program).scripts.has(info.name));
  return scripts.sort((a, b) => Number(a.info.locked) - Number(b.info.locked)).map((script) => getActiveBlock(lab, script));
}

function groupTabs(tabs: TabView[], lab: LabView | undefined): PaneGroup[] {
  const groups: PaneGroup[] = [];
  for (const tab of tabs) {
    const [lastGroup, program] = [groups.at(-1), lab?.blocks[tab.block ?? -1]];
    if (!lab || !program) groups.push({ tabs: [tab], blocks: [] });
    else if (lastGroup?.blocks[0] === program) lastGroup.tabs.push(tab);
    else groups.push({ tabs: [tab], blocks: [program, ...getUsedScripts(lab, program).filter((script) => !groups.some(({ blocks }) => blocks.includes(script)))] });
  }
  return groups;
}

function getPreferredWidth({ tabs, blocks }: PaneGroup): number {
  return GUTTER_WIDTH + tabs.length * MARKER_WIDTH + CHARACTER_WIDTH * (blocks.length > 0 ? Math.max(...blocks.map((block) => measureBlock(block).maxLineLength)) : MAX_LOCKED_LINE_LENGTH);
}

function getMinWidth(group: PaneGroup): number {
  if (group.blocks.length === 0 && getInputState(group.tabs[0].label).scriptOpen.value) return MIN_SCRIPT_WIDTH;
  return (isShortViewport.value && group.blocks.length > 0 ? COMPACT_SCALE : 1) * Math.max(group.tabs.length * MIN_CLIENT_WIDTH, getPreferredWidth(group) > MIN_TEXT_WIDTH ? MIN_TEXT_WIDTH : 0);
}

/** Fills the width with the most recently selected tabs, then the first ones. The result is in tab order. */
export function layOutPanes(tabs: TabView[], lab: LabView | undefined, recentLabels: string[], availableWidth: number): PaneGroup[] {
  const selectedTabs = new Set<TabView>();
  let groups: PaneGroup[] = [];
  for (const tab of [...recentLabels.flatMap((label) => tabs.filter((candidate) => candidate.label === label)), ...tabs]) {
    selectedTabs.add(tab);
    const extendedGroups = groupTabs(tabs.filter((candidate) => selectedTabs.has(candidate)), lab);
    if (selectedTabs.size > 1 && extendedGroups.reduce((sum, group) => sum + getMinWidth(group), 0) > availableWidth) break;
    groups = extendedGroups;
  }
  return groups;
}

export function isListingBesideClients([group, secondGroup]: PaneGroup[], availableWidth: number): boolean {
  return !!group && !secondGroup && group.tabs.length <= 2 && availableWidth >= MIN_BESIDE_WIDTH && group.blocks.reduce((sum, block) => sum + measureBlock(block).lineCount, 0) > MAX_STACKED_LINES;
}

/** Grid columns that divide the spare width in proportion to each program's line length. */
export function formatGridColumns(groups: PaneGroup[]): string {
  const formatColumn = (group: PaneGroup) => `minmax(${getMinWidth(group) - 0.5}rem, ${Math.max(getPreferredWidth(group), GUTTER_WIDTH + MARKER_WIDTH + CHARACTER_WIDTH * DEFAULT_LINE_LENGTH)}fr)`;
  return groups.length > 1 ? groups.map(formatColumn).join(" ") : "";
}
