import { useState } from "preact/hooks";
import { Editor } from "../code/Editor.tsx";
import { Problems } from "../code/Problems.tsx";
import { Button } from "../controls/Button.tsx";
import { Checkbox, NumberField, Select, TextField } from "../controls/fields.tsx";
import { Icon } from "../controls/Icon.tsx";
import type { BlockInfo, BlockView, LabView, Language } from "../engine/protocol.ts";
import { formatMessage } from "../messages.ts";
import { workspace } from "../session.ts";
import { callEngine, startSearch } from "../state.ts";
import { BLOCK_KINDS, getActiveBlock, LANGUAGE_TITLES } from "./blocks.ts";

interface BlockCardProps {
  lab: LabView;
  block: BlockView;
  index: number;
  onRemove(): void;
}

export function BlockCard({ lab, block, index, onRemove }: BlockCardProps) {
  const { kind, info } = block;
  const [optionsVisible, setOptionsVisible] = useState(false);
  const activeBlock = getActiveBlock(lab, block);
  const displayName = info.name && (block.translation ?? info.name);
  const title = `${BLOCK_KINDS[kind].title} ${displayName}`.trim();
  const problems = lab.problems.filter((problem) => problem.block === index);
  const updateInfo = (changes: Partial<BlockInfo>) => callEngine("setBlock", { block: index, ...changes });
  // The author of a lab may unlock a block. A student in a lesson may not.
  const isImmutable = info.locked && workspace.lesson.value !== "";
  const hasOptions = kind !== "setup" && kind !== "hint";
  return (
    <section class={`card block ${kind === "script" ? "server-side" : ""}`} aria-label={formatMessage("builder.blockLabel", { title, line: String(block.line) })}>
      <div class="card-head">
        {(kind === "client" || kind === "script") && <Icon name={kind === "client" ? "client" : "server"} />}
        <h2><span class="caption">{BLOCK_KINDS[kind].title}</span> {displayName}</h2>
        {info.locked && <span class="chip"><Icon name="lock" /> {formatMessage("builder.locked")}</span>}
        {activeBlock !== block && <span class="chip">{formatMessage("builder.solutionChip")}</span>}
        <span class="small muted description">{BLOCK_KINDS[kind].description}</span>
        <span class="row push">
          {kind === "client" && <NumberField label={formatMessage("builder.copies")} min={1} value={info.copies || 1} onChange={(copies) => updateInfo({ copies: copies > 1 ? copies : 0 })} />}
          {hasOptions && !isImmutable && <Button variant="quiet" icon="sliders" label={formatMessage("builder.options", { title })} pressed={optionsVisible} onClick={() => setOptionsVisible(!optionsVisible)} />}
          {!isImmutable && <Button variant="quiet" icon="trash" label={formatMessage("builder.remove", { title })} onClick={onRemove} />}
        </span>
      </div>
      {optionsVisible && <BlockOptions block={block} updateInfo={updateInfo} />}
      <Editor
        label={formatMessage("builder.code", { title })}
        syntax={activeBlock.info.language}
        firstLine={activeBlock.line}
        text={activeBlock.body}
        problems={problems}
        readOnly={info.locked || activeBlock !== block}
        onChange={(body) => callEngine("setBody", { block: index, body })}
        onSubmit={startSearch}
      />
      <Problems problems={problems} warnings={lab.warnings.filter((warning) => warning.block === index)} />
    </section>
  );
}

function BlockOptions({ block: { kind, info }, updateInfo }: { block: BlockView; updateInfo(changes: Partial<BlockInfo>): unknown }) {
  return (
    <div class="row spaced block-options">
      <TextField label={formatMessage("builder.name")} value={info.name} onChange={(name) => updateInfo({ name })} />
      {kind === "client" && (
        <>
          <Select label={formatMessage("builder.language")} value={info.language} options={Object.entries(LANGUAGE_TITLES) as [Language, string][]} onChange={(language) => updateInfo({ language })} />
          <TextField label={formatMessage("builder.connection")} title={formatMessage("builder.connectionDescription")} value={info.connection} onChange={(connection) => updateInfo({ connection })} />
          <Checkbox label={formatMessage("builder.reliable")} value={info.reliable} onChange={(reliable) => updateInfo({ reliable })} />
        </>
      )}
      {(kind === "client" || kind === "script") && <Checkbox label={formatMessage("builder.lockedOption")} value={info.locked} onChange={(locked) => updateInfo({ locked })} />}
      {(kind === "check" || kind === "always" || kind === "rule") && <NumberField label={formatMessage("builder.points")} step="any" value={info.points} onChange={(points) => updateInfo({ points })} />}
    </div>
  );
}
