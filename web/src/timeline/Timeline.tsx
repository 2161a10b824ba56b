import { useLayoutEffect, useRef, useState } from "preact/hooks";
import { useWidth } from "../controls/hooks.ts";
import type { TimelineView } from "../engine/protocol.ts";
import { formatMessage } from "../messages.ts";
import { engine } from "../session.ts";
import { callEngine, inspectorOpen, openStep, nodeCount } from "../state.ts";
import { stepToReveal } from "../verdicts/counterexample.ts";
import { getLabelWidth, MAX_VISIBLE_LANES, MIN_COLUMN_WIDTH, TRAILING_COLUMNS, MAX_COLUMN_WIDTH } from "./geometry.ts";
import { Diagram } from "./Diagram.tsx";

/** Browsers limit an element's width. Beyond this many units, one pixel of scrolling represents several. */
const MAX_SCROLL_WIDTH = 4_000_000;
/** The requested window moves by this many steps, and extends that far beyond each edge. */
const WINDOW_STRIDE = 12;

/** The timeline in a scroller. Only the steps near the screen are ever fetched or drawn. */
export function Timeline({ view, position }: { view: TimelineView; position: number }) {
  const scroller = useRef<HTMLDivElement>(null);
  const width = Math.floor(useWidth(scroller) * 16);
  const availableWidth = Math.max(1, width - getLabelWidth(view));
  const columnCount = view.length + TRAILING_COLUMNS;
  const fittedColumnWidth = Math.min(MAX_COLUMN_WIDTH, Math.floor(availableWidth / columnCount));
  const columnWidth = fittedColumnWidth >= MIN_COLUMN_WIDTH ? fittedColumnWidth : MIN_COLUMN_WIDTH + 12;
  const visibleColumns = availableWidth / columnWidth;
  const maxScrollOffset = Math.max(0, columnCount - visibleColumns);

  // A change of position scrolls to it. Otherwise the user's scroll offset is kept.
  const [, forceRender] = useState(0);
  const scrollState = useRef({ scrollOffset: 0, anchorStep: -1, visibleColumns, scrollLeft: 0 }).current;
  const anchorStep = stepToReveal.value || position;
  if (scrollState.anchorStep !== anchorStep || scrollState.visibleColumns !== visibleColumns) {
    scrollState.scrollOffset = Math.min(Math.max(scrollState.scrollOffset, position + TRAILING_COLUMNS - visibleColumns), Math.max(0, anchorStep - 2));
    Object.assign(scrollState, { anchorStep, visibleColumns });
  }
  const scrollOffset = (scrollState.scrollOffset = Math.max(0, Math.min(maxScrollOffset, scrollState.scrollOffset)));

  useLayoutEffect(() => {
    const container = scroller.current;
    if (!container || maxScrollOffset === 0) return undefined;
    // Scrolling needs a layout, which the next frame makes anyway.
    const frame = requestAnimationFrame(() => {
      container.scrollLeft = (scrollState.scrollOffset / maxScrollOffset) * (container.scrollWidth - container.clientWidth);
      scrollState.scrollLeft = container.scrollLeft;
    });
    return () => cancelAnimationFrame(frame);
  }, [anchorStep, maxScrollOffset]);

  // If the lanes overflow, scroll to the lane of the current step.
  const currentLane = view.steps[anchorStep - view.offset - 1]?.lane;
  useLayoutEffect(() => {
    const container = scroller.current;
    const row = view.lanes.findIndex(({ lane }) => lane === currentLane);
    if (!container || row < 0 || view.lanes.length <= MAX_VISIBLE_LANES) return;
    const laneCenter = ((row + 1) / (view.lanes.length + 1)) * container.scrollHeight;
    if (laneCenter < container.scrollTop || laneCenter > container.scrollTop + container.clientHeight) container.scrollTop = laneCenter - container.clientHeight / 2;
  }, [currentLane]);

  const offset = Math.max(0, (Math.floor(scrollOffset / WINDOW_STRIDE) - 1) * WINDOW_STRIDE);
  const count = Math.ceil(visibleColumns) + 3 * WINDOW_STRIDE;
  const follow = position >= offset && position <= offset + count;
  useLayoutEffect(() => engine.setViewport({ timeline: { offset, count }, follow }), [offset, count, follow]);

  function onScroll({ scrollLeft, scrollWidth, clientWidth }: HTMLElement) {
    if (scrollLeft === scrollState.scrollLeft || scrollWidth === clientWidth) return;
    scrollState.scrollLeft = scrollLeft;
    scrollState.scrollOffset = (scrollLeft / (scrollWidth - clientWidth)) * maxScrollOffset;
    forceRender((renderCount) => renderCount + 1);
  }

  function onKeyDown(event: KeyboardEvent) {
    const step = { ArrowLeft: position - 1, ArrowRight: position + 1, Home: 0, End: view.length }[event.key];
    if (event.key === "Enter") inspectorOpen.value = !inspectorOpen.value;
    if (step === undefined || event.altKey) return;
    event.preventDefault();
    if (step >= 0 && step <= view.length) void callEngine("seek", { step });
  }

  return (
    <div
      ref={scroller}
      class="timeline scrolls"
      role="group"
      aria-label={formatMessage("timeline.diagramLabel")}
      tabIndex={0}
      onScroll={(event) => onScroll(event.currentTarget)}
      onKeyDown={onKeyDown}
    >
      <div style={{ width: maxScrollOffset > 0 ? `${(width + Math.min(MAX_SCROLL_WIDTH, maxScrollOffset * columnWidth)) / 16}rem` : "auto" }}>
        {width > 0 && <Diagram view={view} nodeCount={nodeCount.value} columnWidth={columnWidth} width={width} scrollOffset={scrollOffset} position={position} onSelect={openStep} />}
      </div>
    </div>
  );
}
