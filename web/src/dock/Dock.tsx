import { computed } from "@preact/signals";
import { useRef, useState } from "preact/hooks";
import { getPixelsPerRem } from "../controls/hooks.ts";
import { Tabs } from "../controls/Tabs.tsx";
import { formatMessage } from "../messages.ts";
import { engine } from "../session.ts";
import { type DockTab, dockTab, mainView } from "../state.ts";
import { getLaneHeight, MAX_VISIBLE_LANES, NODE_LANE_HEIGHT, RULER_HEIGHT } from "../timeline/geometry.ts";
import { Steps } from "../timeline/Steps.tsx";
import { Histogram } from "../verdicts/Histogram.tsx";
import { Search } from "../verdicts/Search.tsx";
import { Costs } from "./Costs.tsx";
import "./dock.css";
import { Transport } from "./Transport.tsx";
import { SimulationControls } from "./SimulationControls.tsx";

const PANELS = { timeline: Steps, list: Steps, search: Search, histogram: Histogram, costs: Costs };
const TAB_TITLES: [DockTab, string][] = [
  ["timeline", formatMessage("dock.timelineTab")], ["list", formatMessage("dock.listTab")], ["search", formatMessage("dock.searchTab")],
  ["histogram", formatMessage("dock.histogramTab")], ["costs", formatMessage("dock.costsTab")],
];

/** Heights of the panel, in rem. */
const [MIN_HEIGHT, DEFAULT_HEIGHT, MAX_HEIGHT] = [3, 13, 40];

const laneCount = computed(() => engine.timeline.value?.lanes.length ?? 0);
const nodeLaneCount = computed(() => engine.timeline.value?.nodeLanes.length ?? 0);

/** Fits the lanes and the step summary. While the lab is edited, the editor gets the space. */
function getPreferredHeight(): number {
  if (dockTab.value !== "timeline") return DEFAULT_HEIGHT;
  if (mainView.value !== "race") return MIN_HEIGHT;
  const visibleLaneCount = Math.max(nodeLaneCount.value > 0 ? 1 : 2, Math.min(MAX_VISIBLE_LANES, laneCount.value));
  const nodeLanesHeight = Math.min(nodeLaneCount.value, MAX_VISIBLE_LANES - visibleLaneCount) * NODE_LANE_HEIGHT;
  return (RULER_HEIGHT + visibleLaneCount * getLaneHeight(visibleLaneCount) + nodeLanesHeight) / 16 + 3.3;
}

export function Dock() {
  const [customHeight, setCustomHeight] = useState<number | undefined>(undefined);
  const height = customHeight ?? getPreferredHeight();
  const Panel = PANELS[dockTab.value];
  const hasPrograms = engine.lab.value?.blocks.some(({ kind }) => kind === "client") ?? false;
  const titles = TAB_TITLES.filter(([name]) => hasPrograms || name === dockTab.value || (name !== "search" && name !== "histogram"));
  return (
    <>
      <Splitter height={height} onResize={(newHeight) => setCustomHeight(Math.max(MIN_HEIGHT, Math.min(MAX_HEIGHT, newHeight)))} />
      <section class="card dock" aria-label={formatMessage("dock.label")}>
        <Transport hasPrograms={hasPrograms} />
        <div class="dock-bar">
          <Tabs label={formatMessage("dock.tabsLabel")} panel="dock" titles={titles} selected={dockTab} />
          <SimulationControls />
        </div>
        <div class="dock-panel" id="dock" role="tabpanel" aria-labelledby={`dock-${dockTab.value}`} style={{ "--height": `${height}rem` }}>
          <Panel />
        </div>
      </section>
    </>
  );
}

function Splitter({ height, onResize }: { height: number; onResize(height: number): void }) {
  const dragStart = useRef({ y: 0, height });
  return (
    <div
      class="splitter"
      role="separator"
      tabIndex={0}
      aria-label={formatMessage("dock.splitterLabel")}
      aria-valuemin={MIN_HEIGHT}
      aria-valuemax={MAX_HEIGHT}
      aria-valuenow={Math.round(height)}
      onPointerDown={(event) => {
        dragStart.current = { y: event.clientY, height };
        event.currentTarget.setPointerCapture(event.pointerId);
      }}
      onPointerMove={(event) => {
        if (event.currentTarget.hasPointerCapture(event.pointerId)) onResize(dragStart.current.height + (dragStart.current.y - event.clientY) / getPixelsPerRem());
      }}
      onKeyDown={({ key }) => {
        if (key === "ArrowUp" || key === "ArrowDown") onResize(height + (key === "ArrowUp" ? 2 : -2));
      }}
    />
  );
}
