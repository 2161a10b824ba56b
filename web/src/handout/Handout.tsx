import { type ComponentChild, createElement } from "preact";
import { useMemo, useState } from "preact/hooks";
import { BLOCK_KINDS, getActiveBlock } from "../builder/blocks.ts";
import { sendCommands } from "../clients/send.ts";
import { Code } from "../code/Code.tsx";
import { Button } from "../controls/Button.tsx";
import { Icon } from "../controls/Icon.tsx";
import { Menu } from "../controls/Menu.tsx";
import type { BlockView, HandoutNode, LabView } from "../engine/protocol.ts";
import { formatMessage } from "../messages.ts";
import { engine } from "../session.ts";
import { addConsole, callEngine, showTab, showTimeline, togglePlayback } from "../state.ts";

/** The page's own heading is the only h1, so a lab's headings each go down a level. */
const HEADING_TAGS: Record<string, string> = { h1: "h2", h2: "h3", h3: "h4", h4: "h5", h5: "h6", h6: "h6" };
const PLAIN_TAGS = new Set(["p", "blockquote", "ul", "li", "em", "strong", "table", "thead", "tbody", "tr", "th", "td"]);
/** How many elements and text nodes of a long handout are rendered at a time. */
const PAGE_SIZE = 1500;
/** How many nodes a block or an example counts as. */
const CODE_COST = 10;

export function Handout({ lab }: { lab: LabView }) {
  const [nodeLimit, setNodeLimit] = useState(PAGE_SIZE);
  const [nodes, isTruncated] = useMemo(() => {
    const budget = { remaining: nodeLimit, isTruncated: false };
    return [renderNodes(lab.handout, lab, budget), budget.isTruncated];
  }, [lab, nodeLimit]);
  return (
    <>
      {!lab.title && <h2>{formatMessage("common.untitledLab")}</h2>}
      {nodes}
      {isTruncated && <Button onClick={() => setNodeLimit(nodeLimit + PAGE_SIZE)}>{formatMessage("handout.showMore")}</Button>}
    </>
  );
}

interface RenderBudget {
  remaining: number;
  isTruncated: boolean;
}

function renderNodes(nodes: HandoutNode[], lab: LabView, budget: RenderBudget): ComponentChild[] {
  const elements: ComponentChild[] = [];
  for (const node of nodes) {
    if ((budget.isTruncated ||= budget.remaining <= 0)) break;
    budget.remaining -= node.tag === "block" || node.tag === "pre" ? CODE_COST : 1;
    elements.push(renderNode(node, lab, node.children && renderNodes(node.children, lab, budget)));
  }
  return elements;
}

/** Creates only the tags that are listed here, and never parses text as HTML. */
function renderNode(node: HandoutNode, lab: LabView, children: ComponentChild[] | undefined): ComponentChild {
  const { tag = "", text = "" } = node;
  switch (tag) {
    case "block": {
      const block = lab.blocks[node.number ?? 0];
      return block && <Block lab={lab} block={block} />;
    }
    case "pre":
      return <Example text={text} language={node.language?.toLowerCase()} />;
    case "code":
      return <code>{text}</code>;
    case "a":
      return <a href={node.href} target="_blank" rel="noopener noreferrer">{children}</a>;
    case "ol":
      return <ol start={node.number}>{children}</ol>;
    case "hr":
    case "br":
      return createElement(tag, null);
    default:
      return HEADING_TAGS[tag] || PLAIN_TAGS.has(tag) ? createElement(HEADING_TAGS[tag] ?? tag, null, children) : (children ?? text);
  }
}

function Example({ text, language }: { text: string; language?: string }) {
  return (
    <div class="example">
      <Code text={text} syntax={language === "lua" || language === "python" || language === "redis" ? language : "text"} />
      {language === "redis" && <SendMenu text={text.trim()} />}
    </div>
  );
}

function SendMenu({ text }: { text: string }) {
  function sendFromConsole(label: string | undefined) {
    if (!label) return;
    showTab(label);
    void sendCommands(label, text);
  }
  const consoles = engine.tabs.value?.tabs.filter((tab) => tab.console) ?? [];
  const items = [
    ...consoles.map(({ label }) => ({ title: formatMessage("handout.sendFrom", { label }), run: () => sendFromConsole(label) })),
    { title: formatMessage("handout.sendFromNewConsole"), run: () => addConsole().then(sendFromConsole) },
  ];
  return <Menu variant="quiet" icon="play" label={formatMessage("handout.sendLabel")} items={items} />;
}

async function playSchedule(schedule: string): Promise<void> {
  showTimeline();
  if (await callEngine("loadSchedule", { schedule, atStart: true })) togglePlayback();
}

function Block({ lab, block }: { lab: LabView; block: BlockView }) {
  const [isOpen, setIsOpen] = useState(false);
  const { kind, info } = block;
  if (kind === "hint" || kind === "solution" || kind === "alternative") return null;
  if (kind === "schedule") {
    return <Button icon="play" onClick={() => playSchedule(block.body)}>{info.name ? formatMessage("handout.playNamedSchedule", { name: block.translation ?? info.name }) : formatMessage("handout.playSchedule")}</Button>;
  }
  const activeBlock = getActiveBlock(lab, block);
  return (
    <details class={kind === "script" ? "example server-side" : "example"} onToggle={(event) => setIsOpen(event.currentTarget.open)}>
      <summary>
        <span class="caption">{BLOCK_KINDS[kind].title}</span> {block.translation ?? info.name}
        {info.copies > 1 && ` ×${info.copies}`} {info.locked && <Icon name="lock" />}
      </summary>
      {isOpen && <Code text={activeBlock.body} syntax={activeBlock.info.language} firstLine={activeBlock.line} />}
    </details>
  );
}
