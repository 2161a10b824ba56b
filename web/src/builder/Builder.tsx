import { useEffect, useState } from "preact/hooks";
import { Button } from "../controls/Button.tsx";
import { Checkbox, TextField } from "../controls/fields.tsx";
import { Menu } from "../controls/Menu.tsx";
import type { BlockKind, BlockView, LabView, Language } from "../engine/protocol.ts";
import { WeakChecks } from "../grading/KeyWarnings.tsx";
import { formatMessage, renderMessage } from "../messages.ts";
import { engine, workspace } from "../session.ts";
import { reportErrors, callEngine, editLine, lineToEdit } from "../state.ts";
import { BlockCard } from "./BlockCard.tsx";
import { BLOCK_KINDS, getLastLine, isSpoiler, isStudentCode, spoilersVisible } from "./blocks.ts";
import "./builder.css";
import { LabProblems } from "./LabProblems.tsx";
import { Reference } from "./Reference.tsx";
import { WorldSettings } from "./WorldSettings.tsx";

/** What students change comes first. */
const KIND_ORDER: BlockKind[] = ["client", "script", "setup", "always", "check", "rule", "schedule", "hint", "solution", "variant"];
/** Each block has an editor, and a lab may have thousands. */
const PAGE_SIZE = 40;
/** How many editors are mounted per frame. */
const BATCH_SIZE = 10;

async function addBlock(kind: BlockKind, language: Language, name = "", body = ""): Promise<void> {
  const added = await reportErrors(engine.call("addBlock", { kind, language, name, body }));
  const block = added && engine.lab.peek()?.blocks[added.block];
  if (!block) return;
  if (isSpoiler(block)) spoilersVisible.value = true;
  editLine(block.line);
}

function createMenuItem(kind: BlockKind, language: Language, title = BLOCK_KINDS[kind].title, description = BLOCK_KINDS[kind].description) {
  return { title, description, run: () => addBlock(kind, language) };
}

function AddButtons({ lab }: { lab: LabView }) {
  const blocksWithoutSolution = lab.blocks.filter((block) => isStudentCode(block) && block.solvedBy === undefined);
  const solutionItems = blocksWithoutSolution.map(({ info, body }) => ({ title: formatMessage("builder.solutionFor", { name: info.name }), run: () => addBlock("solution", info.language, info.name, body) }));
  const authorItems = workspace.lesson.value ? [] : [createMenuItem("hint", "text"), ...solutionItems, createMenuItem("variant", "text")];
  return (
    <div class="row add-blocks">
      <Menu icon="plus" label={formatMessage("builder.addClient")} items={[createMenuItem("client", "lua", formatMessage("builder.luaClient")), createMenuItem("client", "python", formatMessage("builder.pythonClient"), formatMessage("builder.pythonClientDescription")), createMenuItem("client", "redis", formatMessage("builder.commandClient"), formatMessage("builder.commandClientDescription"))]}>{formatMessage("builder.clientTitle")}</Menu>
      <Button icon="plus" label={formatMessage("builder.addScript")} title={BLOCK_KINDS.script.description} onClick={() => addBlock("script", "lua")}>{formatMessage("builder.scriptButton")}</Button>
      <Menu icon="plus" label={formatMessage("builder.addCheck")} items={[createMenuItem("check", "lua", formatMessage("builder.finalCheck")), createMenuItem("always", "lua", formatMessage("builder.invariant")), createMenuItem("rule", "text")]}>{formatMessage("builder.checkTitle")}</Menu>
      <Menu icon="plus" label={formatMessage("builder.addSetup")} items={[createMenuItem("setup", "redis", formatMessage("builder.commandSetup")), createMenuItem("setup", "lua", formatMessage("builder.luaSetup"), formatMessage("builder.luaSetupDescription"))]}>{formatMessage("builder.setupTitle")}</Menu>
      <Menu icon="plus" label={formatMessage("builder.addMore")} items={[createMenuItem("schedule", "text"), ...authorItems]}>{formatMessage("builder.more")}</Menu>
      <span class="small muted push">{formatMessage("builder.editRestarts")}</span>
    </div>
  );
}

export function Builder() {
  const lab = engine.lab.value;
  const [removed, setRemoved] = useState<{ title: string; sourceBefore: string; sourceAfter?: string } | undefined>(undefined);
  const [limit, setLimit] = useState(PAGE_SIZE);
  const [mountedCount, setMountedCount] = useState(BATCH_SIZE);
  useEffect(() => void (mountedCount < limit && setMountedCount(mountedCount + BATCH_SIZE)), [mountedCount, limit]);
  if (!lab) return <p class="guidance">{formatMessage("builder.loading")}</p>;

  async function removeBlock({ kind, info }: BlockView, block: number, sourceBefore: string) {
    if (await callEngine("removeBlock", { block })) setRemoved({ title: `${BLOCK_KINDS[kind].title} ${info.name}`, sourceBefore, sourceAfter: engine.lab.peek()?.source });
  }
  const showsSpoilers = spoilersVisible.value && !workspace.lesson.value;
  const cards = KIND_ORDER.flatMap((kind) => lab.blocks.flatMap((block, index) => (block.kind === kind && (showsSpoilers || !isSpoiler(block)) ? [{ block, index }] : [])));
  if (workspace.lesson.value) cards.sort((a, b) => Number(isStudentCode(b.block)) - Number(isStudentCode(a.block)));
  // A block that was just added, or that has an error to go to, may lie beyond the limit.
  const targetIndex = cards.findIndex(({ block }) => lineToEdit.value >= block.line - 1 && lineToEdit.value <= getLastLine(block));
  if (targetIndex >= limit) setLimit(targetIndex + 1);
  const visibleCards = cards.slice(0, Math.min(mountedCount, limit));
  return (
    <>
      <AddButtons lab={lab} />
      <div class="blocks stack scrolls">
        {!workspace.lesson.value && (
          <div class="row spaced lab-title">
            <TextField label={formatMessage("builder.title")} value={lab.title} onChange={(text) => callEngine("setTitle", { text })} />
            {lab.blocks.some(isSpoiler) && <Checkbox label={formatMessage("builder.showSpoilers")} value={showsSpoilers} onChange={(visible) => (spoilersVisible.value = visible)} />}
          </div>
        )}
        {removed?.sourceAfter === lab.source && (
          <p class="callout" role="status">
            {renderMessage("builder.removed", {
              title: removed.title.trim(),
              undo: <button type="button" class="link" onClick={() => callEngine("setSource", { text: removed.sourceBefore })}>{formatMessage("builder.undoRemove")}</button>,
            })}
          </p>
        )}
        <LabProblems problems={lab.problems.filter(({ block }) => !visibleCards.some(({ index }) => index === block))} />
        {!workspace.lesson.value && <WeakChecks source={lab.source} />}
        {cards.length === 0 && <p class="guidance">{formatMessage("builder.empty")}</p>}
        {cards.length > 0 && <Reference hasPython={lab.blocks.some(({ kind, info }) => kind === "client" && info.language === "python")} />}
        {visibleCards.map(({ block, index }) => (
          // Adding or removing a block moves the others, and an editor's undo history must not pass to another block.
          <BlockCard key={`${index} ${lab.blocks.length} ${lab.solution} ${lab.language}`} lab={lab} block={block} index={index} onRemove={() => removeBlock(block, index, lab.source)} />
        ))}
        {cards.length > limit && <Button onClick={() => setLimit(limit + PAGE_SIZE)}>{formatMessage("builder.showMore", { visible: limit, total: cards.length })}</Button>}
        <WorldSettings lab={lab} />
      </div>
    </>
  );
}
