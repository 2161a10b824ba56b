import { useMemo } from "preact/hooks";
import { getLaneClass } from "../controls/ClientName.tsx";
import type { Arrow, Span, StepView, TimelineView } from "../engine/protocol.ts";
import { formatMessage, formatNumber } from "../messages.ts";
import { countCells, CHARACTER_WIDTH, truncateToCells, Geometry, getLaneHeight, formatLaneLabel, getLabelWidth, RULER_HEIGHT, TRAILING_COLUMNS } from "./geometry.ts";
import { NodeStep, ReplicationPath } from "./Replication.tsx";

const SPAN_LABELS: Partial<Record<Span["kind"], string>> = { blocked: formatMessage("timeline.blocked"), sleep: formatMessage("timeline.sleeping"), stall: formatMessage("timeline.stalled") };
const MAX_MARKER_COLUMNS = 3;

interface DiagramProps {
  view: TimelineView;
  /** With more than one, each command shows its node's tag. */
  nodeCount: number;
  columnWidth: number;
  width: number;
  /** The scroll offset, in columns. */
  scrollOffset: number;
  /** If omitted, no step is highlighted as the current one. */
  position?: number;
  onSelect?(step: number): void;
}

/** A window of the timeline, for both the page and the SVG export. */
export function Diagram({ view, nodeCount, columnWidth, width, scrollOffset, position, onSelect }: DiagramProps) {
  const geometry = useMemo(() => new Geometry(view, columnWidth), [view, columnWidth, getLaneHeight(view.lanes.length)]);
  const labelWidth = getLabelWidth(view);
  // Renders the visible steps, and the few before them whose markers may overlap. A scroll within a column only translates them.
  const startIndex = Math.max(0, Math.floor(scrollOffset) - view.offset - MAX_MARKER_COLUMNS);
  const endIndex = Math.max(0, Math.floor(scrollOffset) - view.offset + Math.ceil((width - labelWidth) / columnWidth) + 1);
  const content = useMemo(
    () => (
      <>
        {position !== undefined && position > 0 && <rect class="current" x={geometry.getStepX(position) - columnWidth / 2} width={columnWidth} height={geometry.height} rx={5} />}
        <g>{view.replications.map((arrow) => <ReplicationPath key={arrow.to} arrow={arrow} geometry={geometry} />)}</g>
        <g>{view.spans.map((span) => <SpanShape key={`${span.kind} ${span.lane} ${span.from}`} span={span} geometry={geometry} />)}</g>
        <g>
          {view.steps.slice(startIndex, endIndex).map((step, index) => (
            <g key={step.step} class="step" data-step={step.step} transform={`translate(${geometry.getStepX(step.step)})`} onClick={() => onSelect?.(step.step)}>
              <title>{`${step.step}. ${step.text || step.name}${step.reply && ` → ${step.reply}`}`}</title>
              <rect class="target" x={-columnWidth / 2} width={columnWidth} height={geometry.height} />
              <text class="ruler" y={12}>{formatNumber(step.step)}{step.hasChoices && " ◆"}</text>
              {step.inNodeLane ? <NodeStep step={step} geometry={geometry} /> : (step.lane < 0 || step.resetsServer) && <GlobalStep step={step} geometry={geometry} />}
              {step.lane >= 0 && <StepBox step={step} geometry={geometry} nodeCount={nodeCount} />}
              {step.markers.length > 0 && <EventMarkers step={step} laterSteps={view.steps.slice(startIndex + index + 1).slice(0, MAX_MARKER_COLUMNS)} geometry={geometry} />}
            </g>
          ))}
        </g>
        <g>{view.arrows.map((arrow) => <ConflictArrow key={arrow.to} arrow={arrow} geometry={geometry} />)}</g>
        {position !== undefined && position < view.length && <rect class="future" x={geometry.getStepX(position + 0.5)} width={geometry.getStepX(view.length + 3) - geometry.getStepX(position)} height={geometry.height} />}
      </>
    ),
    [geometry, position, nodeCount, startIndex, endIndex],
  );
  return (
    <svg class="diagram" viewBox={`0 0 ${width} ${geometry.height}`} style={{ width: `${width / 16}rem`, height: `${geometry.height / 16}rem` }} aria-hidden="true">
      <rect class="background" width={width} height={geometry.height} />
      {view.lanes.map(({ lane }) => <path key={lane} class="track" d={`M0 ${geometry.getLaneY(lane)}H${width}`} />)}
      {view.nodeLanes.map(({ server }) => <path key={server} class="track node-track" d={`M0 ${geometry.getNodeY(server)}H${width}`} />)}
      <g transform={`translate(${labelWidth + (view.offset - scrollOffset) * columnWidth})`}>{content}</g>
      <rect class="background" width={labelWidth - 2} height={geometry.height} />
      {view.lanes.map((lane) => (
        <text key={lane.lane} class={`lane-label ${getLaneClass(lane.lane)}`} x={12} y={geometry.getLaneY(lane.lane) + 4}>{formatLaneLabel(lane)}</text>
      ))}
      {view.nodeLanes.map(({ server, label }) => <text key={server} class="lane-label node-label" x={12} y={geometry.getNodeY(server) + 4}>{label}</text>)}
    </svg>
  );
}

function StepBox({ step, geometry, nodeCount }: { step: StepView; geometry: Geometry; nodeCount: number }) {
  const [y, width] = [geometry.getLaneY(step.lane), geometry.columnWidth - 6];
  const maxCells = Math.floor((width - 3) / CHARACTER_WIDTH);
  const badges = `${nodeCount > 1 && step.server > 0 ? `@${step.serverTag}` : ""}${step.innerCount > 0 ? `▸${step.innerCount}` : ""}`;
  const labelCandidates = step.sendsCommand ? [step.text, /^\S+ [^"\s]+/.exec(step.text)?.[0] ?? step.name, step.name] : [];
  const command = labelCandidates.map((candidate) => `${candidate} ${badges}`.trim()).find((text) => countCells(text) <= maxCells) ?? truncateToCells(step.name + badges, maxCells);
  const reply = geometry.boxHeight > 24 && truncateToCells(step.status === "aborted" ? formatMessage("timeline.aborted") : (step.sendsCommand && step.tag) || step.reply.replace(/^\((integer|error)\) /, ""), maxCells);
  return (
    <g class={`box ${step.status} ${getLaneClass(step.lane)}`}>
      <rect x={-width / 2} y={y - geometry.boxHeight / 2} width={width} height={geometry.boxHeight} rx={5} />
      <text class="command" y={reply ? y - 2.5 : y + 4}>{command}</text>
      {reply && <text y={y + 11}>{reply}</text>}
    </g>
  );
}

/** A step that affects every client, such as a tick or a restart, spans all lanes. */
function GlobalStep({ step, geometry }: { step: StepView; geometry: Geometry }) {
  return (
    <g class={`global-step ${step.status}`}>
      <path d={`M0 ${RULER_HEIGHT + 10}V${geometry.height}`} />
      {step.lane < 0 && <text y={RULER_HEIGHT + 6}>{truncateToCells(step.server > 0 ? `${step.name} ${step.serverTag}` : step.name, Math.floor(geometry.columnWidth / 6))}</text>}
    </g>
  );
}

function crossesLanes(step: StepView | undefined): boolean {
  return step?.lane === -1 && !step.inNodeLane;
}

/** A step's events. Each marker extends along its client's lane, up to the next occupied column. */
function EventMarkers({ step, laterSteps, geometry }: { step: StepView; laterSteps: StepView[]; geometry: Geometry }) {
  return [...new Map(step.markers.map((marker) => [marker.lane, marker])).values()].map(({ lane, text, status }) => {
    const occupiedIndex = laterSteps.findIndex((laterStep) => laterStep.lane === lane || crossesLanes(laterStep) || laterStep.markers.some((marker) => marker.lane === lane));
    const freeColumns = occupiedIndex < 0 ? laterSteps.length + TRAILING_COLUMNS : occupiedIndex;
    // It starts beside the step's own box or line, and in an empty column at its edge.
    const startOffset = lane === step.lane ? 0.5 : crossesLanes(step) ? 0 : -0.5;
    const columnCount = freeColumns + 0.5 - startOffset + (crossesLanes(laterSteps[occupiedIndex]) ? 0.5 : 0);
    if (columnCount * geometry.columnWidth < 4 * CHARACTER_WIDTH + 10) return null;
    const maxCells = Math.floor((columnCount * geometry.columnWidth - 10) / CHARACTER_WIDTH);
    const truncatedText = truncateToCells(countCells(text) > maxCells ? text.replace(/^returns /, "") : text, maxCells);
    const x = startOffset * geometry.columnWidth + 2;
    return (
      <g key={lane} class={`mark ${status} ${getLaneClass(lane)}`}>
        <rect x={x} y={geometry.getLaneY(lane) - 8} width={countCells(truncatedText) * CHARACTER_WIDTH + 8} height={16} rx={8} />
        <text x={x + 4} y={geometry.getLaneY(lane) + 4}>{truncatedText}</text>
      </g>
    );
  });
}

function SpanShape({ span, geometry }: { span: Span; geometry: Geometry }) {
  const y = geometry.getLaneY(span.lane);
  const startX = Math.max(geometry.getStepX(span.from), geometry.getStepX(0.5));
  const endX = geometry.getStepX(span.to) + (span.open ? geometry.columnWidth * 0.9 : 0);
  const className = `span ${span.kind} ${getLaneClass(span.lane)}`;
  if (span.kind === "multi") {
    const endIndex = span.open ? endX : endX + geometry.columnWidth / 2;
    return <rect class={className} x={startX - geometry.columnWidth / 2} y={y - geometry.boxHeight / 2 - 3} width={endIndex - startX + geometry.columnWidth / 2} height={geometry.boxHeight + 6} rx={7} />;
  }
  // It runs under the lane's boxes, since the client goes on meanwhile.
  if (span.kind === "in-flight") return <path class={className} d={`M${startX} ${y}v${geometry.boxHeight / 2 + 4}H${endX}${span.open ? "" : `V${y}`}`} />;
  // A step that starts a sleep already has a marker for it.
  const spanLabel = endX - startX > geometry.columnWidth * 1.4 && (span.kind !== "sleep" || span.from === 0) && SPAN_LABELS[span.kind];
  return (
    <g class={className}>
      <path d={`M${startX} ${y}H${endX}`} />
      {spanLabel && <text x={startX + (span.from ? geometry.columnWidth / 2 : 0) + 2} y={y - 5}>{spanLabel}</text>}
    </g>
  );
}

/** From the conflicting write to the aborted EXEC, routed through the gap beside the EXEC's lane. */
function ConflictArrow({ arrow, geometry }: { arrow: Arrow; geometry: Geometry }) {
  const [fromX, fromY, toX, toY] = [geometry.getStepX(arrow.from), geometry.getLaneY(arrow.fromLane), geometry.getStepX(arrow.to), geometry.getLaneY(arrow.toLane)];
  const direction = fromY > toY ? 1 : -1;
  const edgeY = toY + (direction * geometry.boxHeight) / 2;
  const gapY = edgeY + direction * 8;
  const startOffset = fromY === toY ? edgeY : fromY - (arrow.fromLane < 0 ? 0 : (direction * geometry.boxHeight) / 2);
  return (
    <g class="arrow">
      <path d={`M${fromX} ${startOffset}V${gapY}H${toX}V${edgeY + direction * 4}`} />
      <polygon points={`${toX},${edgeY - direction * 3} ${toX - 5},${edgeY + direction * 5} ${toX + 5},${edgeY + direction * 5}`} />
    </g>
  );
}
