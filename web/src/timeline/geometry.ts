// The timeline is measured in units of a sixteenth of a rem, so it grows with the text.
import { isShortViewport } from "../dock/viewport.ts";
import type { Lane, TimelineView } from "../engine/protocol.ts";

export const RULER_HEIGHT = 18;
export const [NODE_LANE_HEIGHT, NODE_BOX_HEIGHT] = [24, 14];
/** The width of a character of a step's text. */
export const CHARACTER_WIDTH = 6.7;
export const [MIN_COLUMN_WIDTH, MAX_COLUMN_WIDTH] = [56, 118];
/** Columns after the last step, for the marker of its client's result. */
export const TRAILING_COLUMNS = 1.6;

/** The dock grows automatically up to this many lanes. */
export const MAX_VISIBLE_LANES = 8;

const MAX_LABEL_CELLS = 16;

/** Many lanes get one line of text each, not two. */
export function getLaneHeight(lanes: number): number {
  return lanes > (isShortViewport.value ? 2 : 4) ? 24 : 44;
}

/** East Asian characters and emoji take two cells of a monospaced font. */
function countCharacterCells(character: string): number {
  return (character.codePointAt(0) ?? 0) >= 0x2e80 ? 2 : 1;
}

export function countCells(text: string): number {
  return Array.from(text).reduce((sum, character) => sum + countCharacterCells(character), 0);
}

/** SVG text does not wrap or end in an ellipsis by itself. */
export function truncateToCells(text: string, maxCells: number): string {
  if (countCells(text) <= maxCells) return text;
  let prefix = "";
  let usedCells = 1;
  for (const character of text) {
    if ((usedCells += countCharacterCells(character)) > maxCells) break;
    prefix += character;
  }
  return `${prefix}…`;
}

/** A truncated label keeps its copy number, which distinguishes the copies. */
export function formatLaneLabel({ label }: Pick<Lane, "label">): string {
  const copySuffix = /\.\d{1,2}$/.exec(label)?.[0] ?? "";
  return truncateToCells(label.slice(0, label.length - copySuffix.length), MAX_LABEL_CELLS - copySuffix.length) + copySuffix;
}

export function getLabelWidth({ lanes, nodeLanes }: TimelineView): number {
  return 22 + 7.6 * Math.max(2, ...[...lanes, ...nodeLanes].map((lane) => countCells(formatLaneLabel(lane))));
}

/** Coordinates, measured from the left edge of the window's first step. */
export class Geometry {
  readonly columnWidth: number;
  readonly laneHeight: number;
  readonly boxHeight: number;
  readonly height: number;
  readonly #offset: number;
  readonly #rows: Map<number, number>;
  readonly #nodeYs: Map<number, number>;

  constructor({ lanes, nodeLanes, offset }: TimelineView, columnWidth: number) {
    this.columnWidth = columnWidth;
    this.laneHeight = getLaneHeight(lanes.length);
    this.boxHeight = this.laneHeight - (this.laneHeight > 24 ? 12 : 8);
    const nodesTop = RULER_HEIGHT + lanes.length * this.laneHeight;
    this.height = nodesTop + nodeLanes.length * NODE_LANE_HEIGHT + 2;
    this.#nodeYs = new Map(nodeLanes.map(({ server }, row) => [server, nodesTop + (row + 1) * NODE_LANE_HEIGHT - NODE_BOX_HEIGHT / 2 - 1]));
    this.#offset = offset;
    this.#rows = new Map(lanes.map(({ lane }, row) => [lane, row]));
  }

  /** The center of a step's column. It is clamped, because SVG cannot render very large coordinates. */
  getStepX(step: number): number {
    return (Math.max(-50, Math.min(3000, step - this.#offset)) - 0.5) * this.columnWidth;
  }

  /** The center of a node's lane. It is low in its row, which leaves a gap above for the arrows. */
  getNodeY(server: number): number {
    return this.#nodeYs.get(server) ?? RULER_HEIGHT;
  }

  /** The center of a lane, or the ruler's edge for a step with no lane. */
  getLaneY(lane: number): number {
    const row = this.#rows.get(lane);
    return row === undefined ? RULER_HEIGHT : RULER_HEIGHT + (row + 0.5) * this.laneHeight;
  }
}
