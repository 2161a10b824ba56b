import { render } from "preact";
import { formatMessage } from "../messages.ts";
import { engine } from "../session.ts";
import { nodeCount } from "../state.ts";
import { downloadFile, makeFileName } from "../storage/files.ts";
import { getLabelWidth, TRAILING_COLUMNS, MAX_COLUMN_WIDTH } from "./geometry.ts";
import { Diagram } from "./Diagram.tsx";

/** A wider diagram is unreadable on a slide. */
const MAX_EXPORTED_STEPS = 200;

const SHAPE_PROPERTIES = ["fill", "fill-opacity", "stroke", "stroke-width", "stroke-dasharray", "stroke-linecap", "stroke-linejoin"];
const FONT_PROPERTIES = ["font-family", "font-size", "font-weight", "font-style", "text-anchor"];

/** Presentation programs ignore style sheets, so the computed styles become attributes. */
function inlineStyles(svg: SVGSVGElement): void {
  for (const shape of svg.querySelectorAll("rect, path, polygon, text")) {
    const style = getComputedStyle(shape);
    for (const name of shape.tagName === "text" ? ["fill", ...FONT_PROPERTIES] : SHAPE_PROPERTIES) shape.setAttribute(name, style.getPropertyValue(name));
  }
  for (const target of svg.querySelectorAll(".target")) target.remove();
  svg.setAttribute("width", String(svg.viewBox.baseVal.width));
  svg.setAttribute("height", String(svg.viewBox.baseVal.height));
  for (const name of ["style", "aria-hidden"]) svg.removeAttribute(name);
}

/** Downloads the timeline in the light theme: all of it, or of a long one the steps that lead up to the position. */
export async function exportSvg(): Promise<void> {
  const offset = Math.max(0, (engine.race.peek()?.position ?? 0) - MAX_EXPORTED_STEPS);
  const view = await engine.call("getTimeline", { offset, count: MAX_EXPORTED_STEPS });
  const width = Math.ceil(getLabelWidth(view) + (view.steps.length + TRAILING_COLUMNS) * MAX_COLUMN_WIDTH);
  const container = document.body.appendChild(document.createElement("div"));
  container.className = "visually-hidden";
  container.style.colorScheme = "light";
  render(<Diagram view={view} nodeCount={nodeCount.peek()} columnWidth={MAX_COLUMN_WIDTH} width={width} scrollOffset={view.offset} />, container);
  for (const svg of container.querySelectorAll("svg")) {
    inlineStyles(svg);
    downloadFile(makeFileName(engine.lab.peek()?.title || "race", "svg"), "image/svg+xml", new XMLSerializer().serializeToString(svg));
  }
  render(null, container);
  container.remove();
  if (view.steps.length < view.length) {
    engine.notice.value = formatMessage("timeline.exportTruncated", { limit: MAX_EXPORTED_STEPS, first: view.offset + 1, last: view.offset + view.steps.length });
  }
}
