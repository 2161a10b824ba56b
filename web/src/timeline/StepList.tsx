import { useLayoutEffect, useRef, useState } from "preact/hooks";
import { ClientName } from "../controls/ClientName.tsx";
import { Pager } from "../controls/Pager.tsx";
import type { TimelineView } from "../engine/protocol.ts";
import { formatMessage, formatNumber } from "../messages.ts";
import { engine } from "../session.ts";
import { getNodeName, nodeCount, openStep } from "../state.ts";
import { stepToReveal } from "../verdicts/counterexample.ts";
import { scrollIntoContainer } from "./scroll.ts";

const PAGE_SIZE = 100;

/** The timeline as text, for a screen reader and for long commands. */
export function StepList({ view, position }: { view: TimelineView; position: number }) {
  const [selectedPage, setSelectedPage] = useState({ position: -1, offset: 0 });
  const anchorStep = stepToReveal.value || position;
  const offset = selectedPage.position === position ? selectedPage.offset : Math.floor(Math.max(0, anchorStep - 1) / PAGE_SIZE) * PAGE_SIZE;
  const scroller = useRef<HTMLDivElement>(null);
  useLayoutEffect(() => {
    const [container, row] = [scroller.current, scroller.current?.querySelectorAll("li")[anchorStep - view.offset - 1]];
    if (container && row) scrollIntoContainer(container, row);
  }, [anchorStep, view.offset]);
  useLayoutEffect(() => engine.setViewport({ timeline: { offset, count: PAGE_SIZE }, follow: false }), [offset]);
  const labels = new Map(view.lanes.map(({ lane, label }) => [lane, label]));
  return (
    <div ref={scroller} class="step-list scrolls">
      <Pager itemKind="steps" offset={offset} size={PAGE_SIZE} total={view.length} onOffsetChange={(targetIndex) => setSelectedPage({ position, offset: targetIndex })} />
      {view.length === 0 && <p class="guidance">{formatMessage("timeline.listPlaceholder")}</p>}
      <ol aria-label={formatMessage("timeline.listLabel")}>
        {view.steps.map(({ step, lane, name, text, reply, markers, server }) => {
          const arrow = view.arrows.find(({ to: targetIndex }) => targetIndex === step);
          const replication = view.replications.find(({ from, to }) => to === step && from !== step);
          return (
            <li key={step}>
              <button type="button" class="entry" aria-current={step === position} onClick={() => openStep(step)}>
                <span class="step-number">{formatNumber(step)}</span>
                {lane >= 0 && <ClientName lane={lane} label={labels.get(lane) ?? ""} />}
                <span>
                  <code>{text || name}{reply && ` → ${reply}`}</code>
                  {lane >= 0 && server > 0 && nodeCount.value > 1 && <span class="muted"> @{getNodeName(server)}</span>}
                  {replication && <span class="muted"> ({formatMessage("timeline.replicationCause", { step: replication.from })})</span>}
                  {arrow && <span class="bad"> {formatMessage("timeline.abortCause", { key: arrow.key, step: arrow.from })}</span>}
                  {markers.map((marker, index) => <span key={index} class="muted"> ({labels.get(marker.lane)} {marker.text})</span>)}
                </span>
              </button>
            </li>
          );
        })}
      </ol>
    </div>
  );
}
