import { getLaneClass } from "../controls/ClientName.tsx";
import type { ReplicationArrow, StepView } from "../engine/protocol.ts";
import { CHARACTER_WIDTH, type Geometry, NODE_BOX_HEIGHT, truncateToCells } from "./geometry.ts";

/** A step in the lane of a primary or a replica. */
export function NodeStep({ step, geometry }: { step: StepView; geometry: Geometry }) {
  const [y, width] = [geometry.getNodeY(step.server), geometry.columnWidth - 6];
  return (
    <g class={`box node-step ${step.status}`}>
      <rect x={-width / 2} y={y - NODE_BOX_HEIGHT / 2} width={width} height={NODE_BOX_HEIGHT} rx={NODE_BOX_HEIGHT / 2} />
      <text class="command" y={y + 4}>{truncateToCells(step.name, Math.floor(width / CHARACTER_WIDTH))}</text>
    </g>
  );
}

/** A write goes down from its step, and along the gap above the replica's lane. A full sync goes straight from node to node. */
export function ReplicationPath({ arrow, geometry }: { arrow: ReplicationArrow; geometry: Geometry }) {
  const [fromX, toX, toY] = [geometry.getStepX(arrow.from), geometry.getStepX(arrow.to), geometry.getNodeY(arrow.toServer)];
  const fromY = arrow.fromLane < 0 ? geometry.getNodeY(arrow.fromServer) : geometry.getLaneY(arrow.fromLane) + geometry.boxHeight / 2;
  const direction = fromY > toY ? 1 : -1;
  const tipY = toY + (direction * NODE_BOX_HEIGHT) / 2;
  return (
    <g class={`replication-arrow ${arrow.fromLane < 0 ? "" : getLaneClass(arrow.fromLane)}`}>
      <path d={`M${fromX} ${fromY}V${tipY + direction * 8}H${toX}V${tipY + direction * 4}`} />
      <polygon points={`${toX},${tipY} ${toX - 4},${tipY + direction * 6} ${toX + 4},${tipY + direction * 6}`} />
    </g>
  );
}
