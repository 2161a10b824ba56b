import { Editor } from "../code/Editor.tsx";
import { Checkbox } from "../controls/fields.tsx";
import { formatMessage } from "../messages.ts";
import { engine } from "../session.ts";
import { callEngine, startSearch } from "../state.ts";
import { getLastLine, isSpoiler, spoilersVisible } from "./blocks.ts";
import { LabProblems } from "./LabProblems.tsx";

export function TextView() {
  const lab = engine.lab.value;
  const hiddenBlocks = lab?.blocks.filter(isSpoiler) ?? [];
  return (
    <div class="card text-view">
      <div class="card-head">
        <h2 class="caption">{formatMessage("builder.labFile")}</h2>
        <span class="small muted">{formatMessage("builder.labFileDescription")}</span>
        {hiddenBlocks.length > 0 && <span class="push"><Checkbox label={formatMessage("builder.showSpoilers")} value={spoilersVisible.value} onChange={(visible) => (spoilersVisible.value = visible)} /></span>}
      </div>
      {lab && (
        <Editor
          label={formatMessage("builder.labFile")}
          syntax="lab"
          firstLine={1}
          text={lab.source}
          problems={lab.problems}
          hiddenRanges={spoilersVisible.value ? [] : hiddenBlocks.map((block) => [block.line, getLastLine(block)])}
          placeholderText={formatMessage("builder.labFilePlaceholder")}
          onChange={(text) => callEngine("setSource", { text })}
          onSubmit={startSearch}
        />
      )}
      <LabProblems warnings={lab?.warnings} />
    </div>
  );
}
