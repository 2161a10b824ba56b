import { useLayoutEffect, useRef } from "preact/hooks";
import { Code, type LineMarker } from "../code/Code.tsx";
import { Button } from "../controls/Button.tsx";
import { Icon } from "../controls/Icon.tsx";
import type { BlockView, TabView } from "../engine/protocol.ts";
import { formatMessage } from "../messages.ts";
import { editLine } from "../state.ts";
import { scrollIntoContainer } from "../timeline/scroll.ts";

/** The current line of the copy that stepped last. */
function useLatestLine(marks: LineMarker[]): number {
  const previous = useRef({ marks: [] as LineMarker[], line: 0 }).current;
  const changedMarker = marks.find(({ label, line }) => line > 0 && !previous.marks.some((marker) => marker.label === label && marker.line === line));
  return Object.assign(previous, { marks, line: changedMarker?.line ?? previous.line }).line;
}

export interface ListingProps {
  block: BlockView;
  scripts: BlockView[];
  copies: TabView[];
}

/** A program with the line that each of its copies has reached, and under it the scripts that it sends to the server. */
export function Listing({ block, scripts, copies }: ListingProps) {
  const { name, language } = block.info;
  const marks = copies.map(({ label, lane, detail }): LineMarker => ({ label, lane, symbol: label.slice(name.length + 1), line: detail?.program?.line ?? 0 }));
  const line = useLatestLine(marks);
  const scroller = useRef<HTMLDivElement>(null);
  useLayoutEffect(() => {
    const container = scroller.current;
    const currentLine = container?.querySelector<HTMLElement>(`[data-line="${line}"]`);
    if (!container || !currentLine) return undefined;
    // An observer fires after the first layout, and again when the panels below resize.
    const observer = new ResizeObserver(() => scrollIntoContainer(container, currentLine));
    observer.observe(container);
    return () => observer.disconnect();
  }, [line]);
  return (
    <section class="card program" aria-label={formatMessage("clients.programLabel", { name })}>
      <ListingHeader block={block} icon="client" description={copies.length > 1 ? formatMessage("clients.runsInEachCopy") : ""} />
      <div ref={scroller} class="listing scrolls" role="group" aria-label={formatMessage("clients.codeLabel", { name })} tabIndex={0}>
        <Code text={block.body} syntax={language} firstLine={block.line} markers={marks} focusLine={line} />
        {scripts.map((script) => (
          <div key={script.line} class="server-side">
            <ListingHeader block={script} icon="server" description={formatMessage("clients.runsOnServer")} />
            <Code text={script.body} syntax="lua" firstLine={script.line} />
          </div>
        ))}
      </div>
    </section>
  );
}

function ListingHeader({ block: { kind, info, line }, icon, description }: { block: BlockView; icon: "client" | "server"; description: string }) {
  return (
    <div class="listing-head small">
      <p><Icon name={icon} /> <b>{info.name}</b> <span class="muted">{description}</span></p>
      {kind === "solution" ? (
        <span class="chip">{formatMessage("clients.solution")}</span>
      ) : info.locked ? (
        <span class="muted" title={formatMessage("clients.lockedTitle")}><Icon name="lock" /> {formatMessage("clients.locked")}</span>
      ) : (
        <Button variant="quiet" icon="pencil" label={formatMessage("clients.editLabel", { name: info.name })} onClick={() => editLine(line)}>{formatMessage("clients.edit")}</Button>
      )}
    </div>
  );
}
